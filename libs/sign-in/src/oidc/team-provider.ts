import { DomainError, clip, errorMessage, outboundFetch, sha256Url } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import type { Configuration } from 'openid-client';
import { Links } from '../links.js';
import { type OidcOptions, SignInOptions } from '../options.js';

export const CALLBACK_ROUTE = '/sign-in/oidc/callback';
const TIMEOUT_SECS = 10;

/** Who the provider says that a person is. */
export interface Person {
  issuer: string;
  subject: string;
  /** Only if the provider has verified it. */
  email: string | undefined;
}

/** The team's OpenID Connect provider. It is first contacted when somebody signs in, so it cannot hold up a start. */
@Injectable()
export class TeamProvider {
  private readonly logger = new Logger(TeamProvider.name);
  private discovered?: Configuration;

  constructor(
    private readonly options: SignInOptions,
    private readonly links: Links,
  ) {}

  get settings(): OidcOptions {
    if (this.options.oidc) return this.options.oidc;
    throw new DomainError('not_found', 'This server has no single sign-on.', 'An admin can set FARHAND_OIDC_ISSUER.');
  }

  /** `secret` stays in the person's browser, and ties the provider's answer to it. */
  authorizationUrl(secret: string): Promise<string> {
    return this.ask(async (client, configuration) => {
      const url = client.buildAuthorizationUrl(configuration, {
        redirect_uri: this.links.to(CALLBACK_ROUTE),
        scope: 'openid email',
        state: derived(secret, 'state'),
        nonce: derived(secret, 'nonce'),
        code_challenge: await client.calculatePKCECodeChallenge(secret),
        code_challenge_method: 'S256',
      });
      return url.href;
    });
  }

  identify(query: string, secret: string): Promise<Person> {
    return this.ask(async (client, configuration) => {
      const tokens = await client.authorizationCodeGrant(
        configuration,
        new URL(this.links.to(CALLBACK_ROUTE + query)),
        {
          pkceCodeVerifier: secret,
          expectedState: derived(secret, 'state'),
          expectedNonce: derived(secret, 'nonce'),
        },
      );
      const identity = tokens.claims();
      if (!identity) throw new Error('it sent no ID token');
      const { email, email_verified: verified } =
        identity.email === undefined && configuration.serverMetadata().userinfo_endpoint
          ? await client.fetchUserInfo(configuration, tokens.access_token, identity.sub)
          : identity;
      const isVerified = typeof email === 'string' && verified === true;
      return { issuer: identity.iss, subject: identity.sub, email: isVerified ? email.toLowerCase() : undefined };
    });
  }

  private async ask<Answer>(
    work: (client: typeof import('openid-client'), configuration: Configuration) => Promise<Answer>,
  ): Promise<Answer> {
    const { issuer, clientId, clientSecret, name } = this.settings;
    const client = await import('openid-client');
    try {
      this.discovered ??= await client.discovery(
        new URL(issuer),
        clientId,
        undefined,
        clientSecret ? client.ClientSecretBasic(clientSecret) : client.None(),
        {
          timeout: TIMEOUT_SECS,
          [client.customFetch]: (url, request) => outboundFetch(url, request as RequestInit),
          // oxlint-disable-next-line typescript/no-deprecated -- the settings allow plain HTTP only on loopback
          execute: issuer.startsWith('http:') ? [client.allowInsecureRequests] : [],
        },
      );
      return await work(client, this.discovered);
    } catch (error) {
      const { error: code, cause } = error as { error?: unknown; cause?: unknown };
      const detail = typeof code === 'string' ? code : cause instanceof Error ? cause.message : '';
      this.logger.warn(`Sign-in through ${issuer} failed: ${clip(`${errorMessage(error)} ${detail}`, 300)}`);
      throw new DomainError(
        'permission_denied',
        code === 'access_denied' ? `${name} did not let you in.` : `Signing in with ${name} failed.`,
        "Try again. If it keeps failing, the server's log tells an admin why.",
      );
    }
  }
}

function derived(secret: string, use: string): string {
  return sha256Url(`${use}:${secret}`);
}
