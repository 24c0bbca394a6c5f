import { DomainError, clip } from '@farhand/protocol';
import { LOOPBACK } from '@farhand/sign-in';
import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { isIP } from 'node:net';
import { ServerSettings } from '../settings/server-settings.js';
import { AllowedOrigins } from './allowed-origins.js';
import { ServerAddress } from './server-address.js';

/** Keeps web pages out: a page elsewhere by its `Origin`, and a page whose name was rebound to us by its `Host`. */
@Injectable()
export class OriginGuard implements CanActivate {
  private readonly hosts: Set<string>;

  constructor(
    { ADDR, ALLOWED_HOSTS }: ServerSettings,
    private readonly address: ServerAddress,
    private readonly origins: AllowedOrigins,
  ) {
    this.hosts = new Set([...LOOPBACK, ...[ADDR, ...ALLOWED_HOSTS].map(hostnameOf)]);
  }

  canActivate(context: ExecutionContext): boolean {
    const { host = '', origin } = context.switchToHttp().getRequest<FastifyRequest>().headers;
    const hostname = hostnameOf(host);
    const own = (): URL => new URL(this.address.public);
    // Only a name can be rebound, so any bare address will do.
    if (!this.hosts.has(hostname) && hostname !== own().hostname && !isIP(hostname.replace(/^\[|\]$/g, ''))) {
      throw new DomainError(
        'permission_denied',
        `This server does not answer to the host ${JSON.stringify(clip(host, 100))}.`,
        'Behind a proxy or tunnel, set FARHAND_PUBLIC_URL to the address that clients use.',
      );
    }
    if (origin !== undefined && !this.origins.has(origin)) {
      throw new DomainError(
        'permission_denied',
        `Requests from ${JSON.stringify(clip(origin, 100))} are not allowed.`,
        'If you trust it, add it to FARHAND_ALLOWED_ORIGINS.',
      );
    }
    return true;
  }
}

function hostnameOf(authority: string): string {
  return authority.toLowerCase().replace(/:\d*$/, '');
}
