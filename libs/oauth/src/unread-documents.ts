import { DomainError, errorMessage } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import type { Provider } from 'oidc-provider';
import { LIFETIME } from './lifetimes.js';
import { Clients } from './store/clients.js';
import { Records } from './store/records.js';

const KIND = 'UnreadDocument';
/** oidc-provider's words when no JSON arrived. A document that arrives and is wrong gets others, and is refused. */
const NOT_FETCHED = 'client_id metadata document fetch failed';

export interface StandIn {
  name: string;
  redirectUris: string[];
}

/**
 * Lets sign-in go on when a client's metadata document cannot be fetched, as behind a firewall or a bot filter. The
 * client is then shown as unverified, so it gains nothing that it could not have had by registering itself.
 */
@Injectable()
export class UnreadDocuments {
  private readonly logger = new Logger('OAuth');

  constructor(
    private readonly clients: Clients,
    private readonly records: Records,
  ) {}

  /** Tries the document as a sign-in begins. A failure is noted for the later steps, which any replica may serve. */
  async tryToRead(provider: Provider, id: string, redirectUri: string): Promise<void> {
    if (!/^https:/i.test(id)) return;
    const failure = await provider.Client.find(id).then(
      () => undefined,
      (error: unknown) => error as { error_description?: string; cause?: unknown },
    );
    if (failure?.error_description !== NOT_FETCHED) {
      if (await this.records.find(KIND, id)) await this.records.remove(KIND, id);
      return;
    }
    const { host } = new URL(id);
    this.logger.warn(`Cannot fetch a client's document from ${host}: ${errorMessage(failure.cause)}`);
    await this.records.save(KIND, id, {}, Date.now() + (LIFETIME.consentPage + LIFETIME.code) * 1000);
    if (await this.standIn(id, redirectUri)) return;
    throw new DomainError(
      'invalid_arguments',
      `This server cannot fetch the app's description from ${host}, and the app asks to return to another site.`,
      "Give the app a token, or the id of a preset client, which an admin makes with farhand admin oauth-clients add. The server's log says why the fetch failed.",
    );
  }

  /** What takes the place of an unread document, if the client returns to its own site, this device or a known address. */
  async standIn(id: string, redirectUri: string): Promise<StandIn | undefined> {
    const back = URL.parse(redirectUri);
    if (!back || !(await this.records.find(KIND, id))) return undefined;
    const [home, known] = [new URL(id), await this.clients.find(id)];
    const isOnDevice = back.protocol === 'http:' && ['localhost', '127.0.0.1', '[::1]'].includes(back.hostname);
    if (back.origin !== home.origin && !isOnDevice && !known?.redirectUris.includes(redirectUri)) return undefined;
    return known ?? { name: home.host, redirectUris: [redirectUri] };
  }
}
