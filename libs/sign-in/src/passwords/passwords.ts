import { Database, type Reader } from '@farhand/database';
import { Refusal, type User, Users, foldName } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Attempts } from '../attempts.js';
import { SignInOptions } from '../options.js';
import { Password } from './password.entity.js';
import { hashPassword, matchesPassword } from './scrypt.js';

export const MIN_PASSWORD_LENGTH = 12;
const MAX_PASSWORD_LENGTH = 256;

@Injectable()
export class Passwords {
  constructor(
    @InjectRepository(Password) private readonly passwords: Reader<Password>,
    private readonly database: Database,
    private readonly users: Users,
    private readonly attempts: Attempts,
    private readonly options: SignInOptions,
  ) {}

  has({ id: userId }: User): Promise<boolean> {
    return this.passwords.existsBy({ userId });
  }

  /** A wrong name, a wrong password and a disabled user all get the same answer. */
  verify(typedName: string, password: string, address: string): Promise<User> {
    this.refuseIfOff();
    const username = foldName(typedName);
    return this.attempts.make(address, username, async () => {
      const user = await this.users.find({ username });
      const stored = user && (await this.passwords.findOneBy({ userId: user.id }));
      if ((await matchesPassword(password, stored?.hash)) && user && !user.disabled) return user;
      const problem = ['permission_denied', 'The username or the password is wrong.', 'Try again.'] as const;
      // Only a real name goes into the audit: people type their password into the wrong field.
      throw user ? new Refusal({ name: username }, ...problem) : new DomainError(...problem);
    });
  }

  /** Refuses what `set` should not be given, before anything is spent on it. */
  vet({ username }: User, password: string, repeated: string): void {
    this.refuseIfOff();
    const refuse = (cause: string, next: string): DomainError => new DomainError('invalid_arguments', cause, next);
    if (password !== repeated) throw refuse('The two passwords differ.', 'Type them again.');
    if (password.length < MIN_PASSWORD_LENGTH || password.length > MAX_PASSWORD_LENGTH)
      throw refuse(`A password has ${MIN_PASSWORD_LENGTH} to ${MAX_PASSWORD_LENGTH} characters.`, 'Choose another.');
    if (foldName(password) === username || new Set(password).size < 4)
      throw refuse('That password is too easy to guess.', 'Choose another.');
  }

  async set({ id: userId }: User, password: string): Promise<void> {
    const hash = await hashPassword(password);
    await this.database.write((manager) => manager.upsert(Password, { userId, hash }, ['userId']));
  }

  private refuseIfOff(): void {
    if (!this.options.passwords)
      throw new DomainError(
        'permission_denied',
        'This server takes no passwords.',
        'Use the way that its page offers.',
      );
  }
}
