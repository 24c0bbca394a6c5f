import { PublicAddress } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';

/**
 * The CSRF check for every route that trusts the sign-in cookie. SameSite alone would let in a sibling domain or
 * another port of localhost. Browsers name the sender of anything but a GET, and a page cannot change that name.
 */
export function requireSameOrigin({ method, headers }: FastifyRequest, publicUrl: string): void {
  if (method === 'GET' || method === 'HEAD') return;
  if (headers['sec-fetch-site'] === 'same-origin' || headers.origin === new URL(publicUrl).origin) return;
  throw new DomainError(
    'permission_denied',
    'This was not sent from a page of this server.',
    `Start again at ${publicUrl}/sign-in.`,
  );
}

@Injectable()
export class SameOriginGuard implements CanActivate {
  constructor(private readonly address: PublicAddress) {}

  canActivate(context: ExecutionContext): boolean {
    requireSameOrigin(context.switchToHttp().getRequest<FastifyRequest>(), this.address.public);
    return true;
  }
}
