import { PublicAddress } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';

/** It must fit in a cookie while the person is away at their provider. */
const MAX_RETURN_LENGTH = 2800;

/** Addresses of this server's pages. A route is a path as the server sees it, without any prefix of the public URL. */
@Injectable()
export class Links {
  constructor(private readonly address: PublicAddress) {}

  to(route: string): string {
    return this.address.public + route;
  }

  /** The sign-in page, which then goes on to a route. */
  signIn(returnTo?: string): string {
    return this.to(withQuery('/sign-in', { return_to: returnTo }));
  }

  /** A form's action. The next person to sign in goes on to the route. */
  signOut(returnTo?: string): string {
    return this.to(withQuery('/sign-out', { return_to: returnTo }));
  }
}

export function withQuery(route: string, parameters: Record<string, string | undefined>): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `${route}?${new URLSearchParams(given).toString()}` : route;
}

/** Where to go after signing in. It is only ever appended to the public URL, so it cannot name another site. */
export function returnRoute(given: string | undefined): string | undefined {
  if (!given) return undefined;
  if (given.length > MAX_RETURN_LENGTH) {
    throw new DomainError(
      'too_large',
      `The address to return to is over ${MAX_RETURN_LENGTH} characters.`,
      'Sign in at /sign-in first, then open it again.',
    );
  }
  return /^\/(?![/\\])[!-~]*$/.test(given) ? given : undefined;
}
