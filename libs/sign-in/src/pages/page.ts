import type { FastifyReply } from 'fastify';
import { createHash } from 'node:crypto';
import { Html, html } from './html.js';
import { STYLE } from './style.js';

export interface Page {
  title: string;
  body: Html;
  /** A form ends at another site. Browsers hold every later redirect to `form-action`, and those are not ours to list. */
  leavesSite?: boolean;
}

const STYLE_ELEMENT = new Html(`<style>${STYLE}</style>`);
/**
 * A second submission would cancel the first one's answer, and find its code or its request spent. The second click of
 * a double click may also land on the next page, where it must not press Allow.
 */
const SCRIPT = `
let sentAt = -Infinity;
addEventListener('pageshow', () => (sentAt = -Infinity));
addEventListener('submit', (event) => {
  if (event.timeStamp - sentAt < 10000) event.preventDefault();
  else sentAt = event.timeStamp;
});
addEventListener('click', (event) => {
  if (event.detail > 1 && event.target.closest('a, button')) event.preventDefault();
});
`;
const SCRIPT_ELEMENT = new Html(`<script>${SCRIPT}</script>`);

const sourceOf = (inline: string): string => `'sha256-${createHash('sha256').update(inline).digest('base64')}'`;

const POLICY = [
  "default-src 'none'",
  `style-src ${sourceOf(STYLE)}`,
  `script-src ${sourceOf(SCRIPT)}`,
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

export function renderPage({ title, body, leavesSite }: Page): { headers: Record<string, string>; text: string } {
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': leavesSite ? POLICY : `${POLICY}; form-action 'self'`,
    'cache-control': 'no-store',
    // `no-referrer` would also blank the Origin of our own forms.
    'referrer-policy': 'same-origin',
    'x-content-type-options': 'nosniff',
    'x-frame-options': 'DENY',
    'x-robots-tag': 'noindex',
  };
  const { markup } = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · Farhand</title>
        ${STYLE_ELEMENT} ${SCRIPT_ELEMENT}
      </head>
      <body>
        <header>Farhand</header>
        <main>${body}</main>
      </body>
    </html>`;
  return { headers, text: markup };
}

export function sendPage(reply: FastifyReply, page: Page): void {
  const { headers, text } = renderPage(page);
  void reply.headers(headers).send(text);
}

export function alert(problem: string | undefined): Html {
  return html`${problem && html`<p role="alert">${problem}</p>`}`;
}

export function problemPage(cause: string, next: string, signInHref?: string): Page {
  const title = 'That did not work';
  return {
    title,
    body: html`<h1>${title}</h1>
      ${alert(cause)}
      <p>${next}</p>
      ${signInHref && html`<a class="button" href="${signInHref}">Go to the sign-in page</a>`}`,
  };
}
