import { webFile } from '@farhand/mcp-apps';
import { DomainError, sha256Url } from '@farhand/protocol';
import { Links, PageController, SignIns, html } from '@farhand/sign-in';
import { Get, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';

const ASSET_TYPES = new Map([
  ['console.js', 'text/javascript; charset=utf-8'],
  ['console.css', 'text/css; charset=utf-8'],
  ['icon.svg', 'image/svg+xml'],
]);

const HEADERS = {
  // Trusted Types, with no policy, turn any attempt to write markup from a string into an error.
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; " +
    "base-uri 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'x-robots-tag': 'noindex',
};

/** The console's one page and its files. */
@PageController()
export class PagesController {
  constructor(
    private readonly signIns: SignIns,
    private readonly links: Links,
  ) {}

  @Get()
  home(@Res() reply: FastifyReply): void {
    void reply.redirect(this.links.to('/console'), 303);
  }

  @Get('console/assets/:name')
  async asset(@Param('name') name: string, @Res() reply: FastifyReply): Promise<void> {
    const type = ASSET_TYPES.get(name);
    if (!type) throw new DomainError('not_found', 'There is no such file.', 'Reload the console.');
    const content = await webFile(name);
    const etag = `"${sha256Url(content, 16)}"`;
    void reply.headers({ ...HEADERS, etag, 'cache-control': 'no-cache' });
    void (reply.request.headers['if-none-match'] === etag ? reply.status(304).send() : reply.type(type).send(content));
  }

  @Get(['console', 'console/*'])
  async page(@Res() reply: FastifyReply): Promise<void> {
    if (!(await this.signIns.userOf(reply.request))) {
      void reply.redirect(this.links.signIn(reply.request.url), 303);
      return;
    }
    const { markup } = html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <base href="${new URL(this.links.to('/console/')).pathname}" />
          <title>Farhand</title>
          <link rel="icon" href="assets/icon.svg" />
          <link rel="stylesheet" href="assets/console.css" />
          <script type="module" src="assets/console.js"></script>
        </head>
        <body>
          <noscript>The console needs JavaScript.</noscript>
        </body>
      </html>`;
    void reply
      .headers({ ...HEADERS, 'cache-control': 'no-store' })
      .type('text/html; charset=utf-8')
      .send(markup);
  }
}
