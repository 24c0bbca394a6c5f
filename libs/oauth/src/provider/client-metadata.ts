import { type ClientMetadata, errors } from 'oidc-provider';
import { MAX_REDIRECT_URIS } from '../client-text.js';

const KEPT = new Set([
  'client_id',
  'client_id_issued_at',
  'client_name',
  'client_secret',
  'client_secret_expires_at',
  'redirect_uris',
  'token_endpoint_auth_method',
  'token_endpoint_auth_methods_supported',
]);

/**
 * Reduces what a client says of itself to what Farhand uses, before oidc-provider validates it. The rest would only
 * be a reason to refuse a working client, or an address that the server might fetch.
 */
export function normaliseClient(metadata: ClientMetadata): void {
  for (const name of Object.keys(metadata)) if (!KEPT.has(name)) Reflect.deleteProperty(metadata, name);
  const uris: unknown[] = Array.isArray(metadata.redirect_uris) ? metadata.redirect_uris : [];
  if (uris.length > MAX_REDIRECT_URIS)
    throw new errors.InvalidClientMetadata(`redirect_uris may hold at most ${MAX_REDIRECT_URIS} addresses`);
  if (uris.some((uri) => typeof uri === 'string' && /[^!-~]/.test(uri)))
    throw new errors.InvalidClientMetadata('redirect_uris must be printable ASCII; percent-encode the rest');
  // Few clients say that they are native. That type allows loopback on any port and app schemes, and no other plain HTTP.
  const isWeb = uris.every((uri) => typeof uri === 'string' && uri.startsWith('https:'));
  Object.assign(metadata, { application_type: isWeb ? 'web' : 'native' });
}
