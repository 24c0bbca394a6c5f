import { Audit } from '@farhand/audit';
import { Database, Lookups, type Page, type Paging, type Reader, ifDiskFull, pageOf } from '@farhand/database';
import { Users } from '@farhand/identity';
import { DomainError, clip, newId } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { LIFETIME } from '../lifetimes.js';
import { OAuthOptions } from '../options.js';
import { PREFIX } from '../protocol.js';
import { OAuthGrant } from './grant.entity.js';
import { OAuthRecord } from './record.entity.js';

const LAST_USE_PRECISION_MS = 60_000;

@Injectable()
export class Grants implements OnModuleInit {
  constructor(
    @InjectRepository(OAuthGrant) private readonly grants: Reader<OAuthGrant>,
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly users: Users,
    private readonly audit: Audit,
    private readonly options: OAuthOptions,
  ) {}

  async onModuleInit(): Promise<void> {
    if (this.options.endGrantsAtStart) await this.database.write((manager) => manager.deleteAll(OAuthGrant));
  }

  async find(id: string): Promise<OAuthGrant | null> {
    const grant = await this.lookups.one(OAuthGrant, { id });
    return grant && grant.expiresAt > Date.now() ? grant : null;
  }

  /** Newest first. */
  list({ userId }: { userId?: string }, paging: Paging): Promise<Page<OAuthGrant>> {
    const where = { userId, expiresAt: MoreThan(Date.now()) };
    return pageOf(this.grants, { where, by: ['createdAt', 'id'], descending: true }, paging);
  }

  /** It lapses with the consent page unless the client fetches its tokens. */
  async begin(terms: Pick<OAuthGrant, 'userId' | 'clientId' | 'scopes' | 'resource'>): Promise<string> {
    const [id, createdAt] = [newId(PREFIX.grant), Date.now()];
    await this.database.write((manager) => manager.delete(OAuthGrant, { expiresAt: LessThanOrEqual(createdAt) }));
    const expiresAt = createdAt + LIFETIME.consentPage * 1000;
    await this.database.write((manager) => manager.insert(OAuthGrant, { ...terms, id, createdAt, expiresAt }));
    return id;
  }

  async extend(id: string, expiresAt: number): Promise<void> {
    await this.database.write((manager) => manager.update(OAuthGrant, { id }, { expiresAt, lastUsedAt: Date.now() }));
  }

  async noteUse({ id, lastUsedAt }: OAuthGrant): Promise<void> {
    if (lastUsedAt !== null && Date.now() - lastUsedAt < LAST_USE_PRECISION_MS) return;
    await this.database
      .write((manager) => manager.update(OAuthGrant, { id }, { lastUsedAt: Date.now() }))
      .catch(ifDiskFull);
  }

  /** With `userId`, another user's grant does not exist. */
  async revoke(id: string, userId?: string): Promise<void> {
    if (!(await this.grants.existsBy({ id, ...(userId && { userId }) })))
      throw new DomainError('not_found', `There is no grant ${clip(id, 40)}.`, 'The list of grants shows their ids.');
    await this.end(id);
  }

  /** For what a client did: it gave its token up, or used one twice. */
  async endForClient(id: string, reason: string): Promise<void> {
    const grant = await this.find(id);
    if (!grant) return;
    await this.end(id);
    const name = await this.users.nameOf(grant.userId);
    await this.audit.record({
      by: { name, credentialId: id },
      action: 'oauth.end',
      target: grant.clientId,
      detail: reason,
    });
  }

  private async end(id: string): Promise<void> {
    await this.database.transaction([`grant ${id}`], async (manager) => {
      await manager.delete(OAuthRecord, { grantId: id });
      await manager.delete(OAuthGrant, { id });
    });
  }
}
