import type { Principal } from '@farhand/tooling';
import { type CanActivate, type ExecutionContext, Injectable, createParamDecorator } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { Authenticator } from './authenticator.js';

type AuthenticatedRequest = FastifyRequest & { principal: Principal };

/** Opens a route or a controller to callers with no token. Every other route needs one. */
export const Public = Reflector.createDecorator<undefined, true>({ transform: () => true });

/** Injects the caller's `Principal` into a route's parameter. */
export const Authenticated = createParamDecorator(
  (_: unknown, context: ExecutionContext) => context.switchToHttp().getRequest<AuthenticatedRequest>().principal,
);

/** Only authenticates: one route serves every tool, so scopes are the invoker's to check. */
@Injectable()
export class BearerGuard implements CanActivate {
  constructor(
    private readonly reflector: Reflector,
    private readonly authenticator: Authenticator,
  ) {}

  canActivate(context: ExecutionContext): boolean {
    if (this.reflector.getAllAndOverride<true | undefined>(Public, [context.getHandler(), context.getClass()]))
      return true;
    const request = context.switchToHttp().getRequest<AuthenticatedRequest>();
    request.principal = this.authenticator.authenticate(request.headers.authorization, 'tools');
    return true;
  }
}
