import { Database, type Reader } from '@farhand/database';
import { hashToken } from '@farhand/identity';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { IsNull, LessThanOrEqual, MoreThan } from 'typeorm';
import { OAuthRecord } from './record.entity.js';

/** Codes, tokens and open consent pages, each found by its kind and its secret value. */
@Injectable()
export class Records {
  constructor(
    @InjectRepository(OAuthRecord) private readonly records: Reader<OAuthRecord>,
    private readonly database: Database,
  ) {}

  find(kind: string, value: string): Promise<OAuthRecord | null> {
    return this.records.findOneBy({ kind, hash: hashToken(value), expiresAt: MoreThan(Date.now()) });
  }

  async save(
    kind: string,
    value: string,
    payload: { grantId?: string; scope?: string },
    expiresAt: number,
  ): Promise<void> {
    const record = { hash: hashToken(value), kind, grantId: payload.grantId ?? null, payload, expiresAt };
    await this.database.transaction(async (manager) => {
      await manager.delete(OAuthRecord, { expiresAt: LessThanOrEqual(Date.now()) });
      await manager.upsert(OAuthRecord, record, ['hash']);
    });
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
