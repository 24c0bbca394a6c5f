import { HttpRefusals, type User } from '@farhand/identity';
import { forPerson } from '@farhand/protocol';
import { Body, Get, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Links, returnRoute, withQuery } from './links.js';
import { SignInOptions } from './options.js';
import { field } from './pages/form.js';
import { PageController } from './pages/page-controller.js';
import { type Page, sendPage } from './pages/page.js';
import { signInPage, signedInPage } from './pages/views.js';
import { Passwords } from './passwords/passwords.js';
import { SignIns } from './sign-ins.js';
import { TerminalCode } from './terminal-code.js';

@PageController()
export class SignInController {
  constructor(
    private readonly signIns: SignIns,
    private readonly passwords: Passwords,
    private readonly terminalCode: TerminalCode,
    private readonly links: Links,
    private readonly refusals: HttpRefusals,
    private readonly options: SignInOptions,
  ) {}

  @Get('sign-in')
  async show(@Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    const returnTo = returnRoute(field(query, 'return_to'));
    const user = await this.signIns.userOf(reply.request);
    if (user && returnTo) void reply.redirect(this.links.to(returnTo), 303);
    else sendPage(reply, user ? await this.signedIn(user) : this.form(returnTo, { code: field(query, 'code') }));
  }

  @Post('sign-in')
  async signIn(@Query() query: unknown, @Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    const returnTo = returnRoute(field(query, 'return_to'));
    const username = field(form, 'username');
    const { ip } = reply.request;
    try {
      if (this.options.terminal)
        await this.signIns.begin(reply, await this.terminalCode.spend(field(form, 'code'), ip), 'terminal code');
      else
        await this.signIns.begin(reply, await this.passwords.verify(username, field(form, 'password'), ip), 'password');
    } catch (error) {
      const problem = forPerson(await this.refusals.prepare(error, reply)).explanation;
      sendPage(reply, this.form(returnTo, { username, problem }));
      return;
    }
    void reply.redirect(this.links.to(returnTo ?? '/sign-in'), 303);
  }

  @Post('sign-out')
  async signOut(@Query() query: unknown, @Res() reply: FastifyReply): Promise<void> {
    await this.signIns.end(reply);
    void reply.redirect(this.links.signIn(returnRoute(field(query, 'return_to'))), 303);
  }

  private form(returnTo: string | undefined, retry: { username?: string; code?: string; problem?: string } = {}): Page {
    const { oidc, passwords, terminal } = this.options;
    const provider = oidc && {
      name: oidc.name,
      href: this.links.to(withQuery('/sign-in/oidc', { return_to: returnTo })),
    };
    return signInPage({ passwords, terminal: terminal !== undefined, provider, ...retry });
  }

  private async signedIn(user: User): Promise<Page> {
    const hasPassword = this.options.passwords && (await this.passwords.has(user));
    return signedInPage(user.username, {
      console: this.links.to('/console'),
      mcp: this.links.to('/mcp'),
      signOut: this.links.signOut(),
      password: hasPassword ? this.links.to('/password') : undefined,
    });
  }
}
