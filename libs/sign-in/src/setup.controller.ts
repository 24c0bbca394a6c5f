import { Audit } from '@farhand/audit';
import { HttpRefusals, OneTimeCodes, USERNAME, foldName } from '@farhand/identity';
import { DomainError, forPerson } from '@farhand/protocol';
import { Body, Get, Param, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Links } from './links.js';
import { field } from './pages/form.js';
import { PageController } from './pages/page-controller.js';
import { sendPage } from './pages/page.js';
import { setupPage } from './pages/views.js';

/** The link that an empty server prints. It names the first admin, and from then on is their invitation. */
@PageController()
export class SetupController {
  constructor(
    private readonly codes: OneTimeCodes,
    private readonly links: Links,
    private readonly refusals: HttpRefusals,
    private readonly audit: Audit,
  ) {}

  @Get('setup/:code')
  async show(@Param('code') code: string, @Res() reply: FastifyReply): Promise<void> {
    if (await this.needsName(code)) sendPage(reply, setupPage());
    else this.goToInvitation(code, reply);
  }

  @Post('setup/:code')
  async name(@Param('code') code: string, @Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    if (await this.needsName(code)) {
      const username = foldName(field(form, 'username'));
      try {
        requireUsername(username);
        await this.codes.spendSetup(code, username);
      } catch (error) {
        sendPage(reply, setupPage(username, forPerson(await this.refusals.prepare(error, reply)).explanation));
        return;
      }
      const by = { name: username, address: reply.request.ip };
      await this.audit.record({ by, action: 'user.create', target: username, detail: 'role admin, by the setup link' });
    }
    this.goToInvitation(code, reply);
  }

  private async needsName(code: string): Promise<boolean> {
    const purpose = await this.codes.purposeOf(code);
    if (purpose === 'setup' || purpose === 'invitation') return purpose === 'setup';
    throw new DomainError(
      'permission_denied',
      'That link is wrong, has expired or was already used.',
      'Sign in. If the server has no user yet, restart it for a new link.',
    );
  }

  private goToInvitation(code: string, reply: FastifyReply): void {
    void reply.redirect(this.links.to(`/invitation/${encodeURIComponent(code)}`), 303);
  }
}

function requireUsername(username: string): void {
  if (USERNAME.test(username)) return;
  const next = 'Begin with a letter from a to z or a digit, and go on with up to 63 of those, dots, "-" or "_".';
  throw new DomainError('invalid_arguments', 'That cannot be a username.', next);
}
