import { BOOTSTRAP, type Credential, type IdentityOptions } from '@farhand/identity';
import type { OAuthOptions } from '@farhand/oauth';
import type { SignInOptions } from '@farhand/sign-in';
import { SCOPES } from '@farhand/tooling';
import { storedBootstrapToken } from './bootstrap-token.js';
import type { ServerSettings } from './server-settings.js';

const SHARER = 'share';

/** What makes a server `farhand share`: one person, whose credentials last as long as the process. */
export interface Sharing {
  token: string;
  runnerToken: string;
  showSignInCode: (code: string) => void;
}

export interface AccessOptions {
  identity: IdentityOptions;
  signIn: SignInOptions;
  oauth: OAuthOptions;
}

/** Who may come in, and how. */
export function accessOptions(settings: ServerSettings, dataDir: string, sharing?: Sharing): AccessOptions {
  const { OAUTH2_ENABLED: enabled, OAUTH2_PRIVATE_ADDRESSES: privateAddresses } = settings;
  const oauth = { enabled, privateAddresses, endGrantsAtStart: sharing !== undefined };
  return { ...(sharing ? forOnePerson(sharing) : forTeam(settings, dataDir)), oauth };
}

function forOnePerson({ token, runnerToken, showSignInCode }: Sharing): Omit<AccessOptions, 'oauth'> {
  // The tokens are new at every start but their owner is not, so earlier sessions and refs are still there.
  const principal = { ownerId: SHARER, name: SHARER, scopes: SCOPES };
  const presets = [
    { token, credential: { principal, surfaces: ['tools'] } },
    { token: runnerToken, credential: { principal, surfaces: ['runner'] } },
  ] as const;
  return {
    identity: { sharedKeysEnabled: false, presets, localUser: SHARER, requestsPerMinute: 0 },
    signIn: { passwords: false, oidc: undefined, terminal: { username: SHARER, show: showSignInCode } },
  };
}

function forTeam(settings: ServerSettings, dataDir: string): Omit<AccessOptions, 'oauth'> {
  const bootstrap: Credential = { principal: { ownerId: BOOTSTRAP, name: BOOTSTRAP, scopes: [] }, surfaces: ['admin'] };
  const scraper: Credential = {
    principal: { ownerId: '/metrics', name: '/metrics', scopes: [] },
    surfaces: ['metrics'],
  };
  const { OIDC_ISSUER: issuer, OIDC_CLIENT_ID: clientId = '', OIDC_CLIENT_SECRET: clientSecret } = settings;
  const oidc = { clientId, clientSecret, name: settings.OIDC_NAME, signUpDomains: settings.OIDC_SIGN_UP_DOMAINS };
  return {
    identity: {
      sharedKeysEnabled: settings.SHARED_KEY_ENABLED,
      presets: [
        { token: settings.TOKEN ?? storedBootstrapToken(dataDir), credential: bootstrap },
        ...(settings.METRICS_TOKEN ? [{ token: settings.METRICS_TOKEN, credential: scraper }] : []),
      ],
      localUser: undefined,
      requestsPerMinute: settings.RATE_LIMIT_PER_MINUTE,
    },
    signIn: {
      passwords: settings.PASSWORDS_ENABLED,
      oidc: issuer ? { issuer, ...oidc } : undefined,
      terminal: undefined,
    },
  };
}
