import { Authenticator, type Credential, PublicAddress, type Surface } from '@farhand/identity';
import { SCOPES } from '@farhand/tooling';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { SignInOptions } from './options.js';
import { requireSameOrigin } from './same-origin.guard.js';
import { SignIns } from './sign-ins.js';

/** Lets a signed-in browser call the console's, the account's and the admin's routes, from this server's pages only. */
@Injectable()
export class ConsoleCallers implements OnModuleInit {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly signIns: SignIns,
    private readonly address: PublicAddress,
    private readonly options: SignInOptions,
  ) {}

  onModuleInit(): void {
    this.authenticator.acceptPeople((request) => this.credentialOf(request));
  }

  private async credentialOf(request: FastifyRequest): Promise<Credential | undefined> {
    const user = await this.signIns.userOf(request);
    if (!user) return undefined;
    requireSameOrigin(request, this.address.public);
    const surfaces: Surface[] = ['person'];
    // Nothing that `farhand share` gives out may outlast it, so its one person has no tokens to manage.
    if (!this.options.terminal) surfaces.push('account');
    if (user.role === 'admin') surfaces.push('admin');
    const principal = {
      ownerId: user.id,
      name: user.username,
      address: request.ip,
      scopes: SCOPES,
      isPerson: true,
    } as const;
    return { principal, surfaces };
  }
}
