import { aliasesOf } from '@farhand/sign-in';
import { SCOPES, type Scope } from '@farhand/tooling';
import { MCP_PATHS, resourceOf } from '../protocol.js';

const AUTHORIZATION_PARAMETERS = new Set([
  'client_id',
  'redirect_uri',
  'response_type',
  'state',
  'code_challenge',
  'code_challenge_method',
  'resource',
]);

/** Those of `among` that a `scope` parameter names, or all of them if it names none. */
export function scopesAsked(parameter: string | null | undefined, among: readonly Scope[] = SCOPES): Scope[] {
  const words = parameter?.split(/[\s,]+/) ?? [];
  const named = among.filter((scope) => words.includes(scope));
  return named.length > 0 ? named : [...among];
}

/** An authorization request without the OpenID Connect parameters and foreign scopes that hosts add out of habit. */
export function authorizationParameters(given: URLSearchParams, issuer: string): URLSearchParams {
  const kept = new URLSearchParams([...given].filter(([name]) => AUTHORIZATION_PARAMETERS.has(name)));
  kept.set('scope', scopesAsked(given.get('scope')).join(' '));
  return withCanonicalResource(kept, issuer);
}

/** Hosts name the resource as it was typed: the bare server, or with a final slash or a query. Others are left to fail. */
export function withCanonicalResource(parameters: URLSearchParams, issuer: string): URLSearchParams {
  const resource = resourceOf(issuer);
  const ours = [issuer, ...aliasesOf(issuer)].flatMap((base) => ['', ...MCP_PATHS].map((path) => base + path));
  const isOurs = (given: string): boolean => {
    const url = URL.parse(given);
    return url !== null && ours.includes(url.origin + url.pathname.replace(/\/$/, ''));
  };
  const asked = parameters.getAll('resource');
  if (asked.length > 0 && asked.every(isOurs)) parameters.set('resource', resource);
  return parameters;
}
