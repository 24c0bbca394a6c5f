import { Audit } from '@farhand/audit';
import { Database, type Reader } from '@farhand/database';
import { Revocations, type User, Users, hashToken, newToken } from '@farhand/identity';
import { ActivityFeed } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { Cookies } from './cookies.js';
import { SignInOptions } from './options.js';
import { SignIn } from './sign-in.entity.js';

const COOKIE = 'sign_in';
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

/** Who is signed in, in which browser. Only a person can get such a cookie: no token can be exchanged for one. */
@Injectable()
export class SignIns implements OnModuleInit {
  private readonly logger = new Logger(SignIns.name);

  constructor(
    @InjectRepository(SignIn) private readonly signIns: Reader<SignIn>,
    private readonly database: Database,
    private readonly users: Users,
    private readonly revocations: Revocations,
    private readonly cookies: Cookies,
    private readonly audit: Audit,
    private readonly activity: ActivityFeed,
    private readonly options: SignInOptions,
  ) {}

  async onModuleInit(): Promise<void> {
    if (this.options.terminal) await this.database.write((manager) => manager.deleteAll(SignIn));
    // Or enabling a user again would bring back a browser that they were disabled to lock out.
    // One who stays may have lost their role, so their open pages look again.
    this.revocations.owners.subscribe((userId) => {
      this.users
        .mayAct(userId)
        .then((mayAct) => (mayAct ? this.activity.touch(userId) : this.endAllOf(userId)))
        .catch((error: unknown) => this.logger.error(error));
    });
  }

  async userOf(request: FastifyRequest): Promise<User | null> {
    const token = this.cookies.read(request, COOKIE);
    const signIn =
      token && (await this.signIns.findOneBy({ tokenHash: hashToken(token), expiresAt: MoreThan(Date.now()) }));
    return signIn ? this.users.active(signIn.userId) : null;
  }

  async begin(reply: FastifyReply, { id: userId, username }: User, method: string): Promise<void> {
    const token = newToken('wc_cookie_');
    await this.database.write((manager) => manager.delete(SignIn, { expiresAt: LessThanOrEqual(Date.now()) }));
    const signIn = { tokenHash: hashToken(token), userId, expiresAt: Date.now() + LIFETIME_MS };
    await this.database.write((manager) => manager.insert(SignIn, signIn));
    await this.audit.record({ by: { name: username, address: reply.request.ip }, action: 'sign_in', detail: method });
    this.cookies.set(reply, COOKIE, token, LIFETIME_MS);
  }

  async end(reply: FastifyReply): Promise<void> {
    const user = await this.userOf(reply.request);
    const tokenHash = hashToken(this.cookies.read(reply.request, COOKIE) ?? '');
    await this.database.write((manager) => manager.delete(SignIn, { tokenHash }));
    this.cookies.clear(reply, COOKIE);
    if (user) this.activity.touch(user.id);
  }

  async endAllOf(userId: string): Promise<void> {
    await this.database.write((manager) => manager.delete(SignIn, { userId }));
    this.activity.touch(userId);
  }
}
