import { type Adapter, type AdapterFactory, type AdapterPayload, Provider, errors } from 'oidc-provider';
import { LIFETIME } from '../lifetimes.js';
import type { Clients } from '../store/clients.js';
import type { Grants } from '../store/grants.js';
import type { Records } from '../store/records.js';
import type { UnreadDocuments } from '../unread-documents.js';

export interface Stores {
  clients: Clients;
  grants: Grants;
  records: Records;
  unread: UnreadDocuments;
}

const nothing = (): Promise<undefined> => Promise.resolve(undefined);

const KEEPS_NOTHING: Adapter = {
  upsert: nothing,
  find: nothing,
  findByUid: nothing,
  findByUserCode: nothing,
  consume: nothing,
  destroy: nothing,
  revokeByGrantId: nothing,
};

/** oidc-provider's storage, by the name of its model. */
export function adapters(stores: Stores): AdapterFactory {
  return (model) => {
    // Who is signed in is for `SignIns` to say. A second memory of it could only outlive a sign-out.
    if (model === 'Session') return KEEPS_NOTHING;
    if (model === 'Client') return clientAdapter(stores);
    if (model === 'Grant') return grantAdapter(stores);
    return recordAdapter(model, stores);
  };
}

/** Whether the current request comes from a client's own server, with no signed-in person behind it. */
export function isBackChannel(): boolean {
  return ['token', 'revocation'].includes(Provider.ctx?.oidc.route ?? '');
}

function clientAdapter({ clients, unread }: Stores): Adapter {
  return {
    ...KEEPS_NOTHING,
    upsert: (id, { client_name: name, redirect_uris: redirectUris = [], client_secret: secret }) =>
      clients.register({ id, name, redirectUris: [...redirectUris], secret }),
    async find(id) {
      const client = await clients.find(id);
      // A document is read afresh for each consent. A refresh uses our copy, so it survives an outage of that site.
      if (!client || (client.kind === 'document' && !isBackChannel())) return standInFor(id, unread);
      return {
        client_id: id,
        client_name: client.name,
        redirect_uris: client.redirectUris,
        // Either way of sending a secret is accepted from a client that is registered for one of them.
        token_endpoint_auth_method: client.secretHash ? 'client_secret_basic' : 'none',
        client_secret: client.secretHash ?? undefined,
      };
    },
  };
}

/** It is good for the one address that the current request returns to. */
async function standInFor(id: string, unread: UnreadDocuments): Promise<AdapterPayload | undefined> {
  const redirectUri = Provider.ctx?.oidc.params?.redirect_uri;
  if (isBackChannel() || typeof redirectUri !== 'string') return undefined;
  const standIn = await unread.standIn(id, redirectUri);
  return standIn && { client_id: id, redirect_uris: [redirectUri], token_endpoint_auth_method: 'none' };
}

function grantAdapter({ grants }: Stores): Adapter {
  return {
    ...KEEPS_NOTHING,
    async find(id) {
      const grant = await grants.find(id);
      if (!grant) return undefined;
      const resources = { [grant.resource]: grant.scopes.join(' ') };
      return { jti: id, accountId: grant.userId, clientId: grant.clientId, resources };
    },
    destroy: (id) =>
      grants.endForClient(id, Provider.ctx?.oidc.route === 'revocation' ? 'revoked by the client' : 'reuse detected'),
  };
}

function recordAdapter(kind: string, { records, grants }: Stores): Adapter {
  const graceMs = kind === 'RefreshToken' ? LIFETIME.refreshReuse * 1000 : 0;
  return {
    ...KEEPS_NOTHING,
    // `jti` is the secret itself, and `returnTo` holds it.
    async upsert(id, { jti, returnTo, ...payload }, lifetimeSecs = 0) {
      const expiresAt = Date.now() + lifetimeSecs * 1000;
      await records.save(kind, id, payload, expiresAt);
      if (kind === 'RefreshToken' && payload.grantId) await grants.extend(payload.grantId, expiresAt);
    },
    async find(id): Promise<AdapterPayload | undefined> {
      const record = await records.find(kind, id);
      if (!record) return undefined;
      const consumed = record.consumedAt !== null && record.consumedAt + graceMs <= Date.now();
      return { ...record.payload, jti: id, consumed };
    },
    async consume(id) {
      const isFirst = await records.consume(kind, id);
      if (!isFirst && graceMs === 0) throw new errors.InvalidGrant('already used');
    },
    destroy: (id) => records.remove(kind, id),
    revokeByGrantId: (grantId) => records.removeOfGrant(kind, grantId),
  };
}
