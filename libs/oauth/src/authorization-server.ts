import { PublicAddress, Users } from '@farhand/identity';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { inject } from 'light-my-request';
import type { Provider } from 'oidc-provider';
import { OAuthOptions } from './options.js';
import { Clients } from './store/clients.js';
import { Grants } from './store/grants.js';
import { Records } from './store/records.js';
import { UnreadDocuments } from './unread-documents.js';

const PASSED_ON = ['accept', 'authorization', 'content-type', 'cookie'];

interface Answer {
  status: number;
  body: string;
}

/** oidc-provider, loaded when first needed, so that a server without OAuth clients does not pay for it. */
@Injectable()
export class AuthorizationServer {
  private loading?: Promise<Provider>;

  constructor(
    private readonly clients: Clients,
    private readonly grants: Grants,
    private readonly records: Records,
    private readonly unread: UnreadDocuments,
    private readonly users: Users,
    private readonly address: PublicAddress,
    private readonly options: OAuthOptions,
  ) {}

  provider(): Promise<Provider> {
    return (this.loading ??= import('./provider/create-provider.js').then(({ createProvider }) =>
      createProvider({
        clients: this.clients,
        grants: this.grants,
        records: this.records,
        unread: this.unread,
        issuer: this.address.public,
        privateAddresses: this.options.privateAddresses,
        isActive: (userId) => this.users.mayAct(userId),
      }),
    ));
  }

  /**
   * Has it answer a request of our making, and sets the reply's status and headers. Fastify has already read and
   * limited the real one, and this way no header of the sender's can choose the addresses that it writes.
   */
  async ask(reply: FastifyReply, url: string, payload?: string): Promise<Answer> {
    const { host, protocol } = new URL(this.address.public);
    const given = Object.entries(reply.request.headers).filter(([name]) => PASSED_ON.includes(name));
    const headers = { ...Object.fromEntries(given), host, 'x-forwarded-proto': protocol.slice(0, -1) };
    const handle = (await this.provider()).callback();
    const method = payload === undefined ? 'GET' : 'POST';
    const answer = await inject((request, response) => void handle(request, response), {
      method,
      url,
      headers,
      payload,
    });
    const { connection, date, 'transfer-encoding': encoding, ...own } = answer.headers;
    // It would let any page read the answer, and that is for the server to decide.
    const kept = Object.entries(own).filter(([name]) => !name.startsWith('access-control-'));
    void reply.status(answer.statusCode).headers(Object.fromEntries(kept));
    return { status: answer.statusCode, body: answer.body };
  }
}
