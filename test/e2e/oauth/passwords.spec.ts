import { beforeAll, expect, test } from '@jest/globals';
import { once } from 'node:events';
import { WebSocket } from 'ws';
import { type Team, startTeam } from '../../support/team.js';
import { PASSWORD, Visitor, signedIn } from '../../support/visitor.js';

let team: Team;
const isIn = async (visitor: Visitor) => (await visitor.go('/sign-in')).text.includes('You are signed in');
const signIn = (username: string, password: string, headers = {}, query = '') =>
  new Visitor(team.url).go(`/sign-in${query}`, { username, password }, headers);
const twice = (password: string) => ({ password, repeated: password });

beforeAll(async () => {
  team = await startTeam({ FARHAND_TRUSTED_PROXIES: '127.0.0.1' });
});

test('of several who use the setup link at once, one becomes the admin', async () => {
  await Promise.all(['one', 'two', 'three'].map((username) => new Visitor(team.url).go(team.setup_url, { username })));
  expect((await team.admin.ok('GET users')).items).toMatchObject([{ role: 'admin' }]);
});

test('an invitation survives a weak password, works once, and gives way to a newer one', async () => {
  await team.admin.ok('POST users', { username: 'invited' });
  const [stale, { url }] = [
    await team.admin.ok('POST users/invited/invitation'),
    await team.admin.ok('POST users/invited/invitation'),
  ];
  const visitor = new Visitor(team.url);
  expect((await visitor.go(stale.url)).status).toBe(403);
  expect(await visitor.go(url, twice('short'))).toMatchObject({
    status: 400,
    text: expect.stringContaining('12 to 256 characters'),
  });
  expect((await visitor.go(url, twice('cre\u0300me bru\u0302le\u0301e today'))).text).toContain('You are signed in');
  expect((await visitor.go(url, twice(PASSWORD))).text).toContain('was already used');
  expect((await signIn(' Invited ', 'crème brûlée today')).text).toContain('You are signed in');
});

test('a wrong name and a wrong password get one answer, and neither is recorded', async () => {
  await signedIn(team, 'careful');
  for (const username of ['careful', 'my-secret-typed-here'])
    expect(await signIn(username, 'not the password')).toMatchObject({
      status: 403,
      text: expect.stringContaining('The username or the password is wrong'),
    });
  const entries = await team.audit({ outcome: 'denied', limit: '2' });
  expect(entries.map(({ actor }) => actor)).toEqual([null, 'careful']);
  expect(JSON.stringify(entries)).not.toMatch(/my-secret|not the password/);
});

test('guessing locks out the address that guesses, and not the user', async () => {
  await signedIn(team, 'target');
  const guesser = { 'x-forwarded-for': '192.0.2.7' };
  await Promise.all(Array.from({ length: 10 }, (_, n) => signIn('target', `guess ${n}`, guesser)));
  expect(await signIn('target', PASSWORD, guesser)).toMatchObject({
    status: 429,
    text: expect.stringContaining('Too many failed sign-ins'),
  });
  expect((await signIn('target', PASSWORD)).text).toContain('You are signed in');
});

test("behind a proxy, the audit has a refused runner's own address", async () => {
  const headers = { authorization: 'Bearer wc_agent_wrong', 'x-forwarded-for': '192.0.2.8' };
  await once(new WebSocket(`${team.url}/api/agents/ws`, { headers }), 'error');
  expect(await team.audit({ target: 'GET /api/agents/ws' })).toMatchObject([{ address: '192.0.2.8' }]);
});

test('a new password, a sign-out and disabling each end a sign-in', async () => {
  const first = await signedIn(team, 'mover');
  const second = new Visitor(team.url);
  await second.go('/sign-in', { username: 'mover', password: PASSWORD });
  expect((await second.go('/password', { current: 'wrong', ...twice('a newer passphrase') })).status).toBe(403);
  await second.go('/password', { current: PASSWORD, ...twice('a newer passphrase') });
  expect([await isIn(first), await isIn(second)]).toEqual([false, true]);
  await second.go('/sign-out', {});
  await first.go('/sign-in', { username: 'mover', password: 'a newer passphrase' });
  expect([await isIn(first), await isIn(second)]).toEqual([true, false]);
  for (const disabled of [true, false]) await team.admin.ok('PATCH users/mover', { disabled });
  expect(await isIn(first)).toBe(false);
});

test.each(['https://other.invalid/', '//other.invalid', '/\\other.invalid', '@other.invalid'])(
  'signing in never leads to %s',
  async (address) => {
    const { url } = await signIn('careful', PASSWORD, {}, `?return_to=${encodeURIComponent(address)}`);
    expect(url.href).toBe(`${team.url}/sign-in`);
  },
);
