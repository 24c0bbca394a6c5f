import { Database, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { hashToken, newToken } from '@farhand/identity';
import { DomainError, clip, newId } from '@farhand/protocol';
import type { Scope } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull, LessThan } from 'typeorm';
import { displayName } from '../client-text.js';
import { LIFETIME } from '../lifetimes.js';
import { PREFIX } from '../protocol.js';
import { type ClientKind, OAuthClient } from './client.entity.js';
import { OAuthGrant } from './grant.entity.js';

const MAX_UNAPPROVED_CLIENTS = 5000;

interface Description {
  id: string;
  name: string | undefined;
  redirectUris: string[];
  secret?: string;
  scopes?: Scope[];
}

@Injectable()
export class Clients {
  constructor(
    @InjectRepository(OAuthClient) private readonly clients: Reader<OAuthClient>,
    private readonly database: Database,
  ) {}

  find(id: string): Promise<OAuthClient | null> {
    return this.clients.findOneBy({ id });
  }

  async byId(id: string): Promise<OAuthClient> {
    const client = await this.find(id);
    if (client) return client;
    throw new DomainError('not_found', `There is no OAuth client ${clip(id, 200)}.`, 'The list shows their ids.');
  }

  async namesOf(ids: string[]): Promise<Map<string, string>> {
    return new Map((await this.clients.findBy({ id: In(ids) })).map(({ id, name }) => [id, name]));
  }

  /** Newest first. */
  list(filter: { kind?: ClientKind }, paging: Paging): Promise<Page<OAuthClient>> {
    return pageOf(this.clients, { where: filter, by: ['createdAt', 'id'], descending: true }, paging);
  }

  async addPreset(
    description: Omit<Description, 'id' | 'secret'>,
    hasSecret: boolean,
  ): Promise<{ client: OAuthClient; secret?: string }> {
    const secret = hasSecret ? newToken(PREFIX.secret) : undefined;
    const client = rowOf('preset', { ...description, id: newId(PREFIX.preset), secret });
    await this.database.write((manager) => manager.insert(OAuthClient, client));
    return { client, secret };
  }

  async setRedirectUris({ id }: OAuthClient, redirectUris: string[]): Promise<void> {
    await this.database.write((manager) => manager.update(OAuthClient, { id }, { redirectUris }));
  }

  /** Anyone may register, so those that nobody has approved make way, oldest first. An approved one never expires. */
  async register(description: Description): Promise<void> {
    const unapproved = { kind: 'registered', approvedAt: IsNull() } as const;
    await this.database.transaction(['unapproved clients'], async (manager) => {
      const newestFirst = { where: unapproved, order: { createdAt: 'DESC' }, take: 1 } as const;
      const [oldestKept] = await manager.find(OAuthClient, { ...newestFirst, skip: MAX_UNAPPROVED_CLIENTS });
      const keepFrom = Math.max(oldestKept?.createdAt ?? 0, Date.now() - LIFETIME.unapprovedClient * 1000);
      await manager.delete(OAuthClient, { ...unapproved, createdAt: LessThan(keepFrom) });
      await manager.insert(OAuthClient, rowOf('registered', description));
    });
  }

  /** A client that a document describes gets its row here, and a fresh copy at each later approval. */
  async noteApproval(kind: ClientKind, description: Description): Promise<void> {
    const approvedAt = Date.now();
    await this.database.write<unknown>((manager) =>
      kind === 'document'
        ? manager.upsert(OAuthClient, rowOf(kind, description, approvedAt), ['id'])
        : manager.update(OAuthClient, { id: description.id }, { approvedAt }),
    );
  }

  /** Its tokens stop working with its grants. */
  async remove({ id }: OAuthClient): Promise<void> {
    await this.database.transaction([`client ${id}`], async (manager) => {
      await manager.delete(OAuthGrant, { clientId: id });
      await manager.delete(OAuthClient, { id });
    });
  }
}

function rowOf(
  kind: ClientKind,
  { id, name, redirectUris, secret, scopes }: Description,
  approvedAt: number | null = null,
): OAuthClient {
  const secretHash = secret === undefined ? null : hashToken(secret);
  const times = { createdAt: Date.now(), approvedAt };
  return { id, kind, name: displayName(name), redirectUris, secretHash, scopes: scopes ?? null, ...times };
}
