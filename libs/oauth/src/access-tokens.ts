import { Authenticator, type Credential, PublicAddress, Users } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import type { Principal } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { PREFIX, resourceOf } from './protocol.js';
import { Grants } from './store/grants.js';
import { Records } from './store/records.js';

/** Lets access tokens call tools, and nothing else. It reads the tables itself, so a call never loads oidc-provider. */
@Injectable()
export class AccessTokens implements OnModuleInit {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly records: Records,
    private readonly grants: Grants,
    private readonly users: Users,
    private readonly address: PublicAddress,
  ) {}

  onModuleInit(): void {
    this.authenticator.accept(
      PREFIX.AccessToken,
      (token) => this.credentialOf(token),
      (grantId) => this.renew(grantId),
    );
  }

  private async renew(grantId: string): Promise<Principal | undefined> {
    const grant = await this.grants.find(grantId);
    const user = grant && (await this.users.active(grant.userId));
    return grant && user
      ? { ownerId: user.id, name: user.username, credentialId: grantId, scopes: grant.scopes }
      : undefined;
  }

  private async credentialOf(token: string): Promise<Credential> {
    const record = await this.records.find('AccessToken', token);
    const grant = record?.grantId ? await this.grants.find(record.grantId) : null;
    const user = grant?.resource === resourceOf(this.address.public) ? await this.users.active(grant.userId) : null;
    if (!grant || !user) {
      const cause = 'This access token has expired, was revoked, or is for another address.';
      throw new DomainError('unauthorized', cause, 'Refresh it, or connect again.');
    }
    await this.grants.noteUse(grant);
    const scopes = grant.scopes.filter((scope) => record?.payload.scope?.split(' ').includes(scope));
    return {
      principal: { ownerId: user.id, name: user.username, credentialId: grant.id, scopes },
      surfaces: ['tools'],
    };
  }
}
