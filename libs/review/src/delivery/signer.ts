import { Database, type Reader } from '@farhand/database';
import { AcceptedRevision, signStatement } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type KeyObject, createPrivateKey, createPublicKey, generateKeyPairSync } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import { StatementKey } from './statement-key.entity.js';

const ONLY = { id: 1 };

@Injectable()
export class Signer {
  constructor(
    @InjectRepository(StatementKey) private readonly keys: Reader<StatementKey>,
    private readonly database: Database,
  ) {}

  async sign(tree: string, claims: AcceptedRevision): Promise<string> {
    return signStatement(tree, claims, await this.key());
  }

  /** In PEM. */
  async publicKey(): Promise<string> {
    return createPublicKey(await this.key())
      .export({ type: 'spki', format: 'pem' })
      .toString();
  }

  private async key(): Promise<KeyObject> {
    const { privateKey } =
      (await this.keys.findOneBy(ONLY)) ?? (await this.database.transaction(['statement key'], firstKey));
    return createPrivateKey(privateKey);
  }
}

async function firstKey(manager: EntityManager): Promise<StatementKey> {
  const privateKey = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  return (await manager.findOneBy(StatementKey, ONLY)) ?? manager.save(StatementKey, { ...ONLY, privateKey });
}
