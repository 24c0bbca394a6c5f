import { Database, Lookups } from '@farhand/database';
import { hashToken } from '@farhand/identity';
import { Injectable } from '@nestjs/common';
import { IsNull, LessThanOrEqual } from 'typeorm';
import { OAuthRecord } from './record.entity.js';

/** Codes, tokens and open consent pages, each found by its kind and its secret value. */
@Injectable()
export class Records {
  constructor(
    private readonly database: Database,
    private readonly lookups: Lookups,
  ) {}

  async find(kind: string, value: string): Promise<OAuthRecord | null> {
    const record = await this.lookups.one(OAuthRecord, { kind, hash: hashToken(value) });
    return record && record.expiresAt > Date.now() ? record : null;
  }

  async save(
    kind: string,
    value: string,
    payload: { grantId?: string; scope?: string },
    expiresAt: number,
  ): Promise<void> {
    const record = { hash: hashToken(value), kind, grantId: payload.grantId ?? null, payload, expiresAt };
    await this.database.write((manager) => manager.delete(OAuthRecord, { expiresAt: LessThanOrEqual(Date.now()) }));
    await this.database.write((manager) => manager.upsert(OAuthRecord, record, ['hash']));
  }

  /** True for the one caller that was first. */
  async consume(kind: string, value: string): Promise<boolean> {
    const { affected } = await this.database.write((manager) =>
      manager.update(OAuthRecord, { kind, hash: hashToken(value), consumedAt: IsNull() }, { consumedAt: Date.now() }),
    );
    return affected === 1;
  }

  async remove(kind: string, value: string): Promise<void> {
    await this.database.write((manager) => manager.delete(OAuthRecord, { kind, hash: hashToken(value) }));
  }

  async removeOfGrant(kind: string, grantId: string): Promise<void> {
    await this.database.write((manager) => manager.delete(OAuthRecord, { kind, grantId }));
  }
}
