import { Audit } from '@farhand/audit';
import { HttpRefusals, OneTimeCodes, type User } from '@farhand/identity';
import { forPerson } from '@farhand/protocol';
import { Body, Get, Param, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Links, withQuery } from '../links.js';
import { SignInOptions } from '../options.js';
import { field } from '../pages/form.js';
import { PageController } from '../pages/page-controller.js';
import { type Page, sendPage } from '../pages/page.js';
import { changePasswordPage, invitationPage } from '../pages/views.js';
import { SignIns } from '../sign-ins.js';
import { Passwords } from './passwords.js';

/** Setting a password: by an invitation, or by knowing the one before. */
@PageController()
export class PasswordController {
  constructor(
    private readonly passwords: Passwords,
    private readonly codes: OneTimeCodes,
    private readonly signIns: SignIns,
    private readonly links: Links,
    private readonly refusals: HttpRefusals,
    private readonly audit: Audit,
    private readonly options: SignInOptions,
  ) {}

  @Get('invitation/:code')
  async showInvitation(@Param('code') code: string, @Res() reply: FastifyReply): Promise<void> {
    sendPage(reply, this.invitation((await this.codes.check('invitation', code)).user, code));
  }

  @Post('invitation/:code')
  async accept(@Param('code') code: string, @Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    const { user } = await this.codes.check('invitation', code);
    try {
      this.passwords.vet(user, field(form, 'password'), field(form, 'repeated'));
    } catch (error) {
      sendPage(reply, this.invitation(user, code, forPerson(await this.refusals.prepare(error, reply)).explanation));
      return;
    }
    await this.codes.spend('invitation', code);
    await this.replace(user, field(form, 'password'), reply, 'invitation');
  }

  @Get('password')
  async showChange(@Res() reply: FastifyReply): Promise<void> {
    const user = await this.signIns.userOf(reply.request);
    if (user) sendPage(reply, changePasswordPage(user.username));
    else void reply.redirect(this.links.signIn('/password'), 303);
  }

  @Post('password')
  async change(@Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    const user = await this.signIns.userOf(reply.request);
    if (!user) return this.showChange(reply);
    try {
      await this.passwords.verify(user.username, field(form, 'current'), reply.request.ip);
      this.passwords.vet(user, field(form, 'password'), field(form, 'repeated'));
    } catch (error) {
      sendPage(
        reply,
        changePasswordPage(user.username, forPerson(await this.refusals.prepare(error, reply)).explanation),
      );
      return;
    }
    await this.replace(user, field(form, 'password'), reply, 'password');
  }

  private async replace(user: User, password: string, reply: FastifyReply, method: string): Promise<void> {
    await this.passwords.set(user, password);
    await this.audit.record({ by: { name: user.username, address: reply.request.ip }, action: 'password.set' });
    await this.signIns.endAllOf(user.id);
    await this.signIns.begin(reply, user, method);
    void reply.redirect(this.links.signIn(), 303);
  }

  private invitation({ username }: User, code: string, problem?: string): Page {
    const { oidc, passwords } = this.options;
    const provider = oidc && { name: oidc.name, href: this.links.to(withQuery('/sign-in/oidc', { invitation: code })) };
    return invitationPage({ username, passwords, provider, problem });
  }
}
