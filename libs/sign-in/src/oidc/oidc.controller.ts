import { RateLimit, newToken } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { Get, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Cookies } from '../cookies.js';
import { Links, returnRoute } from '../links.js';
import { field } from '../pages/form.js';
import { PageController } from '../pages/page-controller.js';
import { SignIns } from '../sign-ins.js';
import { OidcAccounts } from './oidc-accounts.js';
import { CALLBACK_ROUTE, TeamProvider } from './team-provider.js';

const COOKIE = 'oidc';
const AWAY_MS = 15 * 60 * 1000;

/** Sends a person to the team's provider and takes them back. All that is remembered meanwhile is in their cookie. */
@PageController()
export class OidcController {
  private readonly trips = new RateLimit('sign-ins from this address', 120, 60);

  constructor(
    private readonly provider: TeamProvider,
    private readonly accounts: OidcAccounts,
    private readonly signIns: SignIns,
    private readonly cookies: Cookies,
    private readonly links: Links,
  ) {}

  @Get('sign-in/oidc')
  async leave(@Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    await this.trips.take(reply.request.ip);
    const invitation = /^[\w-]{1,100}$/.exec(field(query, 'invitation'))?.[0] ?? '';
    // Another site's link could otherwise tie a visitor's identity to an invitation of that site's choosing.
    if (invitation && reply.request.headers['sec-fetch-site'] === 'cross-site')
      throw new DomainError('permission_denied', 'That link skips the invitation page.', 'Open the invitation itself.');
    const secret = newToken('');
    const destination = await this.provider.authorizationUrl(secret);
    this.cookies.set(reply, COOKIE, [secret, invitation, returnRoute(field(query, 'return_to'))].join(' '), AWAY_MS);
    void reply.redirect(destination, 303);
  }

  @Get(CALLBACK_ROUTE)
  async comeBack(@Res() reply: FastifyReply): Promise<void> {
    const { request } = reply;
    await this.trips.take(request.ip);
    const [secret, invitation, returnTo] = this.cookies.read(request, COOKIE)?.split(' ') ?? [];
    if (!secret) {
      const next = `Start again at ${this.links.signIn()}.`;
      throw new DomainError('invalid_arguments', 'This sign-in took too long, or began in another browser.', next);
    }
    this.cookies.clear(reply, COOKIE);
    const person = await this.provider.identify(request.url.replace(/^[^?]*/, ''), secret);
    await this.signIns.begin(reply, await this.accounts.userFor(person, invitation, request.ip), 'OpenID Connect');
    void reply.redirect(this.links.to(returnRoute(returnTo) ?? '/sign-in'), 303);
  }
}
