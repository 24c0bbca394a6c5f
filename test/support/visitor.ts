import { type Team, api } from './team.js';

export const PASSWORD = 'four quite unrelated words';

/** A browser reduced to its cookies and redirects. It never leaves the server's origin. */
export class Visitor {
  private readonly cookies = new Map<string, string>();

  constructor(private readonly origin: string) {}

  get cookie() {
    return [...this.cookies].map((pair) => pair.join('=')).join('; ');
  }

  /** Calls routes under /api as the console's pages do. */
  get api() {
    return api(`${this.origin}/api`, undefined, { cookie: this.cookie, origin: this.origin });
  }

  /** With `form`, a POST. `url` is where it ended, or where it was sent on to. */
  async go(address: string, form?: Record<string, string> | string[][], headers = {}) {
    const url = new URL(address, this.origin);
    if (url.origin !== this.origin) return { url, status: 0, text: '' };
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie: this.cookie, accept: 'text/html', ...(form && { origin: this.origin }), ...headers },
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const line of response.headers.getSetCookie())
      this.cookies.set(...(/^(.*?)=([^;]*)/.exec(line).slice(1) as [string, string]));
    const [location, text] = [response.headers.get('location'), await response.text()];
    return location ? this.go(location) : { url, status: response.status, text };
  }
}

/** A user, added if need be, who accepts an invitation and is then signed in. */
export async function signedIn(team: Team, username: string) {
  await team.admin.send('POST users', { username });
  const visitor = new Visitor(team.url);
  await visitor.go((await team.admin.ok(`POST users/${username}/invitation`)).url, {
    password: PASSWORD,
    repeated: PASSWORD,
  });
  return visitor;
}
