import { Audit } from '@farhand/audit';
import { Denials, Public, PublicAddress, RateLimit } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { fieldValues } from '@farhand/sign-in';
import { Body, Controller, Post, Res, UseFilters } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { AuthorizationServer } from '../authorization-server.js';
import { ROUTES } from '../protocol.js';
import { withCanonicalResource } from '../provider/parameters.js';
import { OAuthErrorFilter } from './oauth-error.filter.js';

/** The routes that a client's own code calls, with no person behind it. */
@Public()
@Controller()
@UseFilters(OAuthErrorFilter)
export class ClientController {
  // A hosted client registers and refreshes for all of a team from a few addresses.
  private readonly registrations = new RateLimit('client registrations from this address', 60, 3600);
  private readonly failures = new RateLimit('failed token requests from this address', 300, 60);

  constructor(
    private readonly server: AuthorizationServer,
    private readonly address: PublicAddress,
    private readonly denials: Denials,
    private readonly audit: Audit,
  ) {}

  @Post(ROUTES.registration)
  async register(@Body() metadata: unknown, @Res() reply: FastifyReply): Promise<void> {
    const address = reply.request.ip;
    await this.registrations.take(address);
    const { status, body } = await this.server.ask(reply, ROUTES.registration, JSON.stringify(metadata ?? {}));
    if (status === 201) {
      const { client_id: target } = JSON.parse(body) as { client_id: string };
      await this.audit.record({ by: { address }, action: 'oauth.register', target });
    }
    void reply.send(body);
  }

  @Post(ROUTES.token)
  token(@Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.passOn(ROUTES.token, form, reply);
  }

  @Post(ROUTES.revocation)
  revoke(@Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    return this.passOn(ROUTES.revocation, form, reply);
  }

  private async passOn(route: string, form: unknown, reply: FastifyReply): Promise<void> {
    const address = reply.request.ip;
    await this.failures.take(address);
    const fields = Object.keys(form ?? {}).flatMap((name) => fieldValues(form, name).map((value) => [name, value]));
    const parameters = withCanonicalResource(new URLSearchParams(fields), this.address.public);
    const { status, body } = await this.server.ask(reply, route, parameters.toString());
    if (status < 400) await this.failures.giveBack(address);
    else {
      const code = /"error":"(\w+)"/.exec(body)?.[1] ?? 'invalid_request';
      await this.denials.record(new DomainError('unauthorized', `OAuth: ${code}.`, ''), `POST ${route}`, { address });
    }
    void reply.send(body);
  }
}
