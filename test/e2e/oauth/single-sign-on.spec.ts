import { beforeAll, expect, test } from '@jest/globals';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';
import { describeInBrowser, newPage } from '../../support/browser.js';
import { listen } from '../../support/listen.js';
import { type Team, startTeam } from '../../support/team.js';
import { PASSWORD, Visitor } from '../../support/visitor.js';

let team: Team;
let atProvider: { sub: string; email: string; email_verified?: boolean };

/** Opens a page, signs in as whoever the provider then says, and returns the text of the page that it ends on. */
async function signInAs(person: typeof atProvider, start = `${team.url}/sign-in`) {
  atProvider = { email_verified: true, ...person };
  const page = await newPage();
  await page.goto(start);
  await page.getByRole('link', { name: 'Continue with Example ID' }).click();
  await page.waitForURL((url) => url.origin === team.url && !url.pathname.startsWith('/invitation'));
  return page.locator('body').innerText();
}
const signedInAs = (username: string) =>
  expect.stringMatching(new RegExp(`You are signed in[^]*User\\s+${username}\\s`));

describeInBrowser("the team's OpenID Connect provider", () => {
  beforeAll(async () => {
    const server = createServer();
    const issuer = `http://localhost:${await listen(server)}`;
    team = await startTeam({
      FARHAND_OIDC_ISSUER: issuer,
      FARHAND_OIDC_CLIENT_ID: 'farhand',
      FARHAND_OIDC_CLIENT_SECRET: 'a secret of the test',
      FARHAND_OIDC_NAME: 'Example ID',
      FARHAND_OIDC_SIGN_UP_DOMAINS: 'Staff.example.com',
      FARHAND_PASSWORDS_ENABLED: 'false',
    });
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: 'farhand',
          client_secret: 'a secret of the test',
          redirect_uris: [`${team.url}/sign-in/oidc/callback`],
        },
      ],
      claims: { email: ['email', 'email_verified'] },
      features: { devInteractions: { enabled: false } },
      ttl: { Interaction: 600, Grant: 600, Session: 600, AccessToken: 600, IdToken: 600 },
      findAccount: (_, accountId) => ({ accountId, claims: () => atProvider }),
    });
    server.on('request', async (request, response) => {
      if (!request.url.startsWith('/interaction/')) return provider.callback()(request, response);
      const grant = new provider.Grant({ accountId: atProvider.sub, clientId: 'farhand' });
      grant.addOIDCScope('openid email');
      const result = { login: { accountId: atProvider.sub }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    });
  });

  test('a verified email claims its account once, and the subject holds it from then on', async () => {
    await team.admin.ok('POST users', { username: 'known', email: 'known@example.com' });
    expect(await signInAs({ sub: '1', email: 'known@example.com', email_verified: false })).toContain(
      'gave no verified email',
    );
    expect(await signInAs({ sub: '1', email: 'Known@example.com' })).toEqual(signedInAs('known'));
    expect(await signInAs({ sub: '1', email: 'renamed@example.com' })).toEqual(signedInAs('known'));
    expect(await signInAs({ sub: '2', email: 'known@example.com' })).toContain('has no account here');
    await team.admin.ok('PATCH users/known', { disabled: true });
    expect(await signInAs({ sub: '1', email: 'known@example.com' })).toContain('Your account is disabled');
  });

  test('only the listed domains sign themselves up, each under a free and valid name', async () => {
    expect(await signInAs({ sub: '3', email: '_Known@staff.example.com' })).toEqual(signedInAs('known-2'));
    expect(await signInAs({ sub: '4', email: 'guest@notstaff.example.com' })).toContain('has no account here');
  });

  test('an invitation links any identity, and takes no password when those are off', async () => {
    await team.admin.ok('POST users', { username: 'contractor' });
    const { url } = await team.admin.ok('POST users/contractor/invitation');
    expect((await new Visitor(team.url).go(url, { password: PASSWORD, repeated: PASSWORD })).text).toContain(
      'takes no passwords',
    );
    expect(await signInAs({ sub: '5', email: 'elsewhere@example.org' }, url)).toEqual(signedInAs('contractor'));
  });

  test('an answer that this browser did not ask for signs nobody in', async () => {
    expect((await new Visitor(team.url).go('/sign-in/oidc/callback?code=a&state=b')).text).toContain(
      'began in another browser',
    );
  });
});
