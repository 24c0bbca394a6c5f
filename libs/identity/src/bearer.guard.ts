import { type CanActivate, type ExecutionContext, Injectable, createParamDecorator } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { Authenticator } from './authenticator.js';
import type { Credential, Surface } from './credentials.js';
import { IdentityOptions } from './options.js';
import { RateLimit } from './rate-limit.js';

export type AuthenticatedRequest = FastifyRequest & { credential: Credential };

/** Which tokens a route or a controller takes. Without this, those for tools. */
export const Takes = Reflector.createDecorator<Surface | 'anyone'>();

/** Opens a route or a controller to callers with no token. */
export const Public = (): ReturnType<typeof Takes> => Takes('anyone');

/** Injects the caller's `Principal` into a route's parameter. */
export const Authenticated = createParamDecorator(
  (_, context) => context.switchToHttp().getRequest<AuthenticatedRequest>().credential.principal,
);

/** Only authenticates: one route serves every tool, so scopes are the invoker's to check. */
@Injectable()
export class BearerGuard implements CanActivate {
  private readonly requests?: RateLimit;

  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
    { requestsPerMinute: most }: IdentityOptions,
  ) {
    if (most > 0) this.requests = new RateLimit(`requests: the limit is ${most} a minute`, most, 60);
  }

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const targets = [context.getHandler(), context.getClass()];
    const surface = this.reflector.getAllAndOverride<Surface | 'anyone' | undefined>(Takes.KEY, targets) ?? 'tools';
    if (surface === 'anyone') return true;
    const request = context.switchToHttp().getRequest<AuthenticatedRequest>();
    request.credential = await this.authenticator.authenticateRequest(request, surface);
    // Counted apart, so that an admin can still revoke their own runaway token.
    await this.requests?.take(`${surface} ${request.credential.principal.ownerId}`);
    return true;
  }
}
