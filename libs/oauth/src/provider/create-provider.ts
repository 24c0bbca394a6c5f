import { hashToken, newToken } from '@farhand/identity';
import { errorMessage, newId } from '@farhand/protocol';
import { problemPage, renderPage } from '@farhand/sign-in';
import { SCOPES } from '@farhand/tooling';
import { Logger } from '@nestjs/common';
import { generateKeyPairSync, timingSafeEqual } from 'node:crypto';
import { type Client, type Configuration, Provider, errors, interactionPolicy } from 'oidc-provider';
import { LIFETIME } from '../lifetimes.js';
import { AUTH_METHODS, PREFIX, ROUTES, resourceOf } from '../protocol.js';
import { type Stores, adapters, isBackChannel } from './adapters.js';
import { normaliseClient } from './client-metadata.js';
import { fetchPublic } from './fetch-public.js';

const MAX_DOCUMENT_BYTES = 8 * 1024;

interface Surroundings extends Stores {
  issuer: string;
  privateAddresses: readonly string[];
  isActive: (userId: string) => Promise<boolean>;
}

const logger = new Logger('OAuth');

/** oidc-provider as a plain OAuth 2.1 server for one resource, with opaque tokens. */
export function createProvider(surroundings: Surroundings): Provider {
  const provider = new Provider(surroundings.issuer, configure(surroundings));
  // It sees only the forwarding headers that `AuthorizationServer` writes.
  provider.proxy = true;
  const mountPath = new URL(surroundings.issuer).pathname.replace(/\/$/, '');
  provider.use((context, next) => {
    Object.assign(context, { mountPath });
    return next();
  });
  provider.on('server_error', (_, error) => logger.error(error));

  // A prefix lets the authenticator route a token, and lets redaction and secret scanners know one.
  for (const model of ['AccessToken', 'RefreshToken', 'AuthorizationCode'] as const)
    Object.assign(provider[model].prototype as object, {
      generateTokenId(this: { format?: string }): string {
        this.format = 'opaque';
        return newToken(PREFIX[model]);
      },
    });
  Object.assign(provider.Client.prototype as object, {
    compareClientSecret(this: Client, presented: string): boolean {
      return timingSafeEqual(Buffer.from(hashToken(presented)), Buffer.from(this.clientSecret ?? ''));
    },
  });
  return provider;
}

function configure({ issuer, privateAddresses, isActive, ...stores }: Surroundings): Configuration {
  const resource = resourceOf(issuer);
  const off = { enabled: false };
  return {
    adapter: adapters(stores),
    routes: ROUTES,
    responseTypes: ['code'],
    clientAuthMethods: AUTH_METHODS,
    clientDefaults: { grant_types: ['authorization_code', 'refresh_token'], id_token_signed_response_alg: 'ES256' },
    extraClientMetadata: { properties: ['client_name'], validator: (_, __, ___, client) => normaliseClient(client) },
    // It insists on a key, but signs nothing: no request reaches it with the scope `openid`.
    jwks: { keys: [generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' })] },
    // A GPT Action sends no PKCE challenge. It has a secret, and an admin made it.
    pkce: { required: (_, client) => !(client.clientId.startsWith(PREFIX.preset) && client.clientSecret) },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: {
      AccessToken: LIFETIME.accessToken,
      AuthorizationCode: LIFETIME.code,
      RefreshToken: LIFETIME.refreshToken,
      Interaction: LIFETIME.consentPage,
      Session: LIFETIME.consentPage,
    },
    cookies: { names: { session: 'farhand_oauth', interaction: 'farhand_consent', resume: 'farhand_resume' } },
    findAccount: async (_, id) => ((await isActive(id)) ? { accountId: id, claims: () => ({ sub: id }) } : undefined),
    interactions: { policy: [alwaysAsk()], url: (_, { uid }) => `${issuer}/oauth/consent/${uid}` },
    fetch: fetchPublic(privateAddresses),
    fetchResponseBodyLimits: { 'client_id metadata document': MAX_DOCUMENT_BYTES },
    renderError(context, { error, error_description: description = error }, thrown) {
      if (thrown.cause) logger.warn(`${description}: ${errorMessage(thrown.cause)}`);
      const { headers, text } = renderPage(problemPage(`The request was refused: ${description}.`, adviceFor(thrown)));
      context.set(headers);
      context.body = text;
    },
    features: {
      devInteractions: off,
      dPoP: off,
      pushedAuthorizationRequests: off,
      rpInitiatedLogout: off,
      userinfo: off,
      registration: {
        enabled: true,
        issueRegistrationAccessToken: false,
        idFactory: () => newId(PREFIX.registered),
        secretFactory: () => newToken(PREFIX.secret),
      },
      clientIdMetadataDocument: { enabled: true, ack: 'draft-03', allowFetch: () => !isBackChannel() },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        defaultResource: () => resource,
        useGrantedResource: () => true,
        getResourceServerInfo(_, asked) {
          if (asked !== resource) throw new errors.InvalidTarget(`the only resource here is ${resource}`);
          return { scope: SCOPES.join(' '), accessTokenFormat: 'opaque' };
        },
      },
    },
  };
}

/** Anyone can register a client, so no earlier consent ever stands in for a new one. */
function alwaysAsk(): interactionPolicy.Prompt {
  const { Prompt, Check } = interactionPolicy;
  const unanswered = new Check('not_answered', 'consent is required', ({ oidc }) => !oidc.result?.consent);
  return new Prompt({ name: 'consent' }, unanswered);
}

function adviceFor(error: Error): string {
  if (error instanceof errors.SessionNotFound) return 'Go back to the app and connect again.';
  if (error instanceof errors.InvalidClient)
    return "Remove this server from the app and add it again. If that fails too, the server's log may say why.";
  return "Check the app's OAuth settings. For a preset client, an admin can correct its redirect addresses.";
}
