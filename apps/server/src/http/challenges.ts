import { resourceMetadataParameter } from '@farhand/oauth';
import { aliasAt } from '@farhand/sign-in';
import { type Principal, SCOPES, type ToolResult } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { ServerSettings } from '../settings/server-settings.js';
import { ServerAddress } from './server-address.js';

/** Values of `WWW-Authenticate`, from which a host learns how to get a token that will do. */
@Injectable()
export class Challenges {
  constructor(
    private readonly settings: ServerSettings,
    private readonly address: ServerAddress,
  ) {}

  forToken(request: FastifyRequest): string {
    return this.challenge(request, request.headers.authorization ? ['error="invalid_token"'] : []);
  }

  /** Nothing unless the call failed for want of a scope. It names those held too, or a host would trade them away. */
  forScopes(request: FastifyRequest, { scopes }: Principal, { success, output }: ToolResult): string | undefined {
    if (success || output.error_kind !== 'insufficient_scope') return undefined;
    const wanted = SCOPES.filter((scope) => [scopes, output.required_scopes].flat().includes(scope));
    return this.challenge(request, ['error="insufficient_scope"', `scope="${wanted.join(' ')}"`]);
  }

  private challenge({ url, headers }: FastifyRequest, parameters: string[]): string {
    // A host refuses metadata about another address than the one that it was given.
    const base = aliasAt(this.address.public, headers.host) ?? this.address.public;
    const discovery = this.settings.OAUTH2_ENABLED ? [resourceMetadataParameter(base, url)] : [];
    return `Bearer ${['realm="farhand"', ...parameters, ...discovery].join(', ')}`;
  }
}
