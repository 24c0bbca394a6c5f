import { type User, Users, hashToken } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { randomInt } from 'node:crypto';
import { Attempts } from './attempts.js';
import { SignInOptions } from './options.js';

/** No 0, 1, I, L or O, which are mistaken for each other. Twelve of these make 59 bits. */
const ALPHABET = '23456789ABCDEFGHJKMNPQRSTUVWXYZ';
const LENGTH = 12;

/** The sign-in of `farhand share`: whoever can read its terminal is its user. Each code works once. */
@Injectable()
export class TerminalCode implements OnModuleInit {
  private hash?: string;

  constructor(
    private readonly options: SignInOptions,
    private readonly attempts: Attempts,
    private readonly users: Users,
  ) {}

  onModuleInit(): void {
    this.renew();
  }

  spend(typed: string, address: string): Promise<User> {
    const username = this.options.terminal?.username ?? '';
    return this.attempts.make(address, username, async () => {
      if (
        hashToken(
          typed
            .normalize('NFKC')
            .toUpperCase()
            .replace(/[\s\p{Pd}]/gu, ''),
        ) !== this.hash
      )
        throw new DomainError('permission_denied', 'That code is wrong or was already used.', 'Enter the latest one.');
      this.renew();
      return this.users.named(username);
    });
  }

  private renew(): void {
    if (!this.options.terminal) return;
    const code = Array.from({ length: LENGTH }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join('');
    this.hash = hashToken(code);
    this.options.terminal.show(code.replace(/.{4}(?!$)/g, '$&-'));
  }
}
