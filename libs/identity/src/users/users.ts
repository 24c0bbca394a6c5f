import { Database, Lookups, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { DomainError, clip, newId } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { type EntityManager, In, Not } from 'typeorm';
import { IdentityOptions } from '../options.js';
import { Revocations } from '../revocations.js';
import { User } from './user.entity.js';

export const USERNAME = /^[a-z\d][a-z\d._-]{0,63}$/;
/** What the audit calls whoever holds the bootstrap token. */
export const BOOTSTRAP = 'bootstrap';

/** Names and emails are unique among all users, so they share a lock. */
export const USERS_KEY = 'users';

type UserChanges = Partial<Pick<User, 'role' | 'email' | 'disabled'>>;

/** A name as people type it. */
export function foldName(typed: string): string {
  return typed.trim().toLowerCase();
}

/** What to call the owner that a shared key makes: enough of its hash to tell groups apart. */
export function groupName(ownerId: string): string {
  return ownerId.slice(0, 'key:'.length + 8);
}

@Injectable()
export class Users implements OnModuleInit {
  constructor(
    @InjectRepository(User) private readonly users: Reader<User>,
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly revocations: Revocations,
    private readonly options: IdentityOptions,
  ) {}

  async onModuleInit(): Promise<void> {
    const { localUser: id } = this.options;
    if (id && !(await this.users.existsBy({ id }))) await this.create(id, {}, id);
  }

  /** Whether this is the one person behind `farhand share`, who is also the runner's owner. */
  isLocal({ id }: User): boolean {
    return id === this.options.localUser;
  }

  /** Nothing for one who is disabled. */
  active(id: string): Promise<User | null> {
    return this.lookups.one(User, { id, disabled: false });
  }

  /** False only for a disabled user: other owners, such as a shared key's group, cannot be disabled. */
  async mayAct(ownerId: string): Promise<boolean> {
    return !(await this.users.existsBy({ id: ownerId, disabled: true }));
  }

  find(by: { username: string } | { email: string }): Promise<User | null> {
    return this.users.findOneBy(by);
  }

  async named(username: string): Promise<User> {
    const user = await this.find({ username: foldName(username) });
    if (user) return user;
    throw new DomainError(
      'not_found',
      `There is no user ${JSON.stringify(clip(username, 80))}.`,
      'Check the name, or have an admin add them first.',
    );
  }

  async nameOf(ownerId: string): Promise<string> {
    return (await this.namesOf([ownerId]))(ownerId);
  }

  /** A function that names any of these owners. */
  async namesOf(ownerIds: string[]): Promise<(ownerId: string) => string> {
    const found = ownerIds.length > 0 ? await this.users.findBy({ id: In([...new Set(ownerIds)]) }) : [];
    const names = new Map(found.map(({ id, username }) => [id, username]));
    return (ownerId) => names.get(ownerId) ?? groupName(ownerId);
  }

  list(paging: Paging): Promise<Page<User>> {
    return pageOf(this.users, { by: ['username'] }, paging);
  }

  exist(): Promise<boolean> {
    return this.users.existsBy({});
  }

  async disabledAmong(ids: string[]): Promise<Set<string>> {
    const disabled = await this.users.findBy({ id: In([...new Set(ids)]), disabled: true });
    return new Set(disabled.map(({ id }) => id));
  }

  create(username: string, profile: UserChanges, id?: string): Promise<User> {
    return this.database.inTurn([USERS_KEY], (manager) => insertUser(manager, username, profile, id));
  }

  async update({ id }: User, changes: UserChanges): Promise<User> {
    const user = await this.database.inTurn([USERS_KEY], async (manager) => {
      const changed = manager.merge<User>(User, await manager.findOneByOrFail(User, { id }), changes);
      await refuseTakenEmail(manager, changed);
      await manager.update(User, { id }, changed);
      return changed;
    });
    this.revocations.announce(id);
    return user;
  }
}

export async function insertUser(
  manager: EntityManager,
  username: string,
  { role = 'user', email = null }: UserChanges,
  id = newId('wc_user_'),
): Promise<User> {
  const user: User = { id, username, role, email, disabled: false, createdAt: Date.now() };
  if (username === BOOTSTRAP || (await manager.existsBy(User, { username })))
    throw new DomainError('already_exists', `The name ${username} is taken.`, 'Choose another.');
  await refuseTakenEmail(manager, user);
  await manager.insert(User, user);
  return user;
}

async function refuseTakenEmail(manager: EntityManager, { id, email }: User): Promise<void> {
  const other = email === null ? null : await manager.findOneBy(User, { email, id: Not(id) });
  if (other) throw new DomainError('already_exists', `${other.username} has that email.`, 'Give another, or none.');
}
