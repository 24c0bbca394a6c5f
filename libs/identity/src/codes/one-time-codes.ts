import { Database, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { DomainError, newId } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { hashToken, newToken } from '../credentials.js';
import { User } from '../users/user.entity.js';
import { USERS_KEY, Users, insertUser } from '../users/users.js';
import { type CodePurpose, OneTimeCode } from './one-time-code.entity.js';

const KINDS: Record<CodePurpose, { prefix: string; called: string }> = {
  setup: { prefix: 'wc_invite_', called: 'link' },
  pairing: { prefix: 'wc_pair_', called: 'pairing code' },
  invitation: { prefix: 'wc_invite_', called: 'invitation' },
};

interface IssuedCode {
  code: OneTimeCode;
  secret: string;
}

interface ValidCode {
  code: OneTimeCode;
  user: User;
}

@Injectable()
export class OneTimeCodes {
  constructor(
    @InjectRepository(OneTimeCode) private readonly codes: Reader<OneTimeCode>,
    private readonly database: Database,
    private readonly users: Users,
  ) {}

  /** A new invitation replaces the user's earlier one, which may have gone astray. */
  async issue(
    purpose: CodePurpose,
    { id: userId, username, disabled }: User,
    lifetimeMs: number,
    clientId: string | null = null,
  ): Promise<IssuedCode> {
    if (disabled) throw new DomainError('invalid_arguments', `${username} is disabled.`, 'Enable the user first.');
    return this.store(purpose, userId, lifetimeMs, clientId);
  }

  /** A secret that names the first admin. Nothing once there is any user. */
  async issueSetup(lifetimeMs: number): Promise<string | undefined> {
    if (await this.users.exist()) return undefined;
    return (await this.store('setup', '', lifetimeMs, null)).secret;
  }

  /** What the secret is good for now, if anything. */
  async purposeOf(secret: string): Promise<CodePurpose | undefined> {
    const code = await this.codes.findOneBy({ hash: hashToken(secret.trim()), expiresAt: MoreThan(Date.now()) });
    return code?.purpose === 'setup' && (await this.users.exist()) ? undefined : code?.purpose;
  }

  /** Adds the first admin, and makes the secret their invitation, so that its link serves until they can sign in. */
  spendSetup(secret: string, username: string): Promise<User> {
    const hash = hashToken(secret.trim());
    return this.database.transaction([USERS_KEY], async (manager) => {
      const code = await manager.findOneBy(OneTimeCode, { purpose: 'setup', hash, expiresAt: MoreThan(Date.now()) });
      if (!code || (await manager.exists(User))) throw unusable('setup');
      // Each start has printed a link.
      await manager.delete(OneTimeCode, { purpose: 'setup' });
      const user = await insertUser(manager, username, { role: 'admin' });
      await manager.insert(OneTimeCode, manager.merge(OneTimeCode, code, { purpose: 'invitation', userId: user.id }));
      return user;
    });
  }

  /** Leaves it usable. */
  async check(purpose: CodePurpose, secret: string): Promise<ValidCode> {
    const code = await this.codes.findOneBy({
      purpose,
      hash: hashToken(secret.trim()),
      expiresAt: MoreThan(Date.now()),
    });
    const user = code && (await this.users.active(code.userId));
    if (!code || !user) throw unusable(purpose);
    return { code, user };
  }

  /** Succeeds for only one of those who present the code at the same moment. */
  async spend(purpose: CodePurpose, secret: string): Promise<ValidCode> {
    const valid = await this.check(purpose, secret);
    if (!(await this.withdraw(purpose, valid.code.id))) throw unusable(purpose);
    return valid;
  }

  /** False if there was no such code. */
  async withdraw(purpose: CodePurpose, id: string): Promise<boolean> {
    const { affected } = await this.database.write((manager) => manager.delete(OneTimeCode, { purpose, id }));
    return affected === 1;
  }

  /** Those that can still be used, newest first. */
  list(purpose: CodePurpose, paging: Paging): Promise<Page<OneTimeCode>> {
    const where = { purpose, expiresAt: MoreThan(Date.now()) };
    return pageOf(this.codes, { where, by: ['createdAt', 'id'], descending: true }, paging);
  }

  private async store(
    purpose: CodePurpose,
    userId: string,
    lifetimeMs: number,
    clientId: string | null,
  ): Promise<IssuedCode> {
    const secret = newToken(KINDS[purpose].prefix);
    const createdAt = Date.now();
    const times = { createdAt, expiresAt: createdAt + lifetimeMs };
    const code = { id: newId('wc_code_'), hash: hashToken(secret), purpose, userId, clientId, ...times };
    await this.database.write((manager) => manager.delete(OneTimeCode, { expiresAt: LessThanOrEqual(createdAt) }));
    await this.database.transaction([`codes ${userId}`], async (manager) => {
      if (purpose === 'invitation') await manager.delete(OneTimeCode, { purpose, userId });
      await manager.insert(OneTimeCode, code);
    });
    return { code, secret };
  }
}

function unusable(purpose: CodePurpose): DomainError {
  const cause = `That ${KINDS[purpose].called} is wrong, has expired or was already used.`;
  return new DomainError('permission_denied', cause, 'Ask an admin for a new one.');
}
