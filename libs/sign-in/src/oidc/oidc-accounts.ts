import { Audit } from '@farhand/audit';
import { Database, type Reader } from '@farhand/database';
import { BOOTSTRAP, OneTimeCodes, Refusal, type User, Users } from '@farhand/identity';
import { DomainError, slug } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { OidcIdentity } from './oidc-identity.entity.js';
import { type Person, TeamProvider } from './team-provider.js';

/** Which user a person from the team's provider is. */
@Injectable()
export class OidcAccounts {
  constructor(
    @InjectRepository(OidcIdentity) private readonly identities: Reader<OidcIdentity>,
    private readonly database: Database,
    private readonly users: Users,
    private readonly codes: OneTimeCodes,
    private readonly provider: TeamProvider,
    private readonly audit: Audit,
  ) {}

  async userFor(person: Person, invitation: string | undefined, address: string): Promise<User> {
    const { issuer, subject } = person;
    const known = await this.identities.findOneBy({ issuer, subject });
    if (known && !invitation) {
      const user = await this.users.active(known.userId);
      if (!user) throw new DomainError('permission_denied', 'Your account is disabled.', 'Ask an admin.');
      return user;
    }
    const user = invitation ? await this.invited(invitation, known) : await this.byEmail(person, address);
    await this.database.transaction([`identity ${user.id}`], async (manager) => {
      await manager.delete(OidcIdentity, { issuer, userId: user.id });
      await manager.insert(OidcIdentity, { issuer, subject, userId: user.id });
    });
    await this.audit.record({
      by: { name: user.username, address },
      action: 'oidc.link',
      detail: `${issuer} ${subject}`,
    });
    return user;
  }

  private async invited(invitation: string, known: OidcIdentity | null): Promise<User> {
    const { user } = await this.codes.check('invitation', invitation);
    if (known && known.userId !== user.id) {
      const cause = `That ${this.provider.settings.name} account already signs in another user.`;
      throw new DomainError('permission_denied', cause, 'Open the invitation again with a different account.');
    }
    return (await this.codes.spend('invitation', invitation)).user;
  }

  /** An email claims an account only once, so one that passes to someone else takes nothing with it. */
  private async byEmail({ issuer, email }: Person, address: string): Promise<User> {
    const user = email ? await this.users.find({ email }) : null;
    if (user && !user.disabled && !(await this.identities.existsBy({ issuer, userId: user.id }))) return user;
    const [, domain = ''] = /@([^@]+)$/.exec(email ?? '') ?? [];
    if (email && !user && this.provider.settings.signUpDomains.includes(domain)) return this.signUp(email, address);
    const cause = email ? `${email} has no account here.` : `${this.provider.settings.name} gave no verified email.`;
    const problem = ['permission_denied', cause, 'Ask an admin for an invitation link.'] as const;
    throw user ? new Refusal({ name: user.username }, ...problem) : new DomainError(...problem);
  }

  private async signUp(email: string, address: string): Promise<User> {
    const wanted =
      slug(email.replace(/@[^@]+$/, ''), 56)
        .toLowerCase()
        .replace(/^[_-]+/, '') || 'user';
    let username = wanted;
    for (let n = 2; username === BOOTSTRAP || (await this.users.find({ username })); n++) username = `${wanted}-${n}`;
    const user = await this.users.create(username, { email });
    await this.audit.record({ by: { name: username, address }, action: 'user.sign_up', target: username });
    return user;
  }
}
