import { afterAll, expect, it } from '@jest/globals';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { grantable } from './grantable.js';

const KEY = 'made-up-runner-key';
const dir = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-test-')));
const [root, data, outside] = ['project', 'state/farhand', 'outside'].map((name) => join(dir, name));
for (const folder of [root, data, outside]) mkdirSync(folder, { recursive: true });
symlinkSync(outside, join(root, 'out'));
symlinkSync(join(data, 'not-yet'), join(root, 'dangling'));
symlinkSync(join(outside, 'two\nlines'), join(root, 'odd'));
symlinkSync('loop', join(root, 'loop'));
afterAll(() => rmSync(dir, { recursive: true }));

const check = (access) => grantable(access, root, { privatePaths: [data], credentials: [KEY] });

it.each([
  ['example.com', 'example.com'],
  ['API.Example.com:8443', 'api.example.com:8443'],
  ['db_1', 'db_1'],
  ['192.0.2.7:65535', '192.0.2.7:65535'],
  ['[2001:DB8::1]:5432', '[2001:db8::1]:5432'],
])('the host %s is granted as %s', async (given, host) => {
  expect(await check({ hosts: [given, host] })).toEqual({ hosts: [host] });
});

it.each([
  ...['*', '*.example.com', '.example.com', 'example.com.', 'a..b', '-a.example', 'a b', 'example.com\n'],
  ...['https://example.com', 'example.com/path', 'me@example.com', '192.0.2.0/24', 'ex\u0430mple.com'],
  ...['example.com:', 'example.com:0', 'example.com:080', 'example.com:65536', 'example.com:1:2'],
  ...['3221225991', '0xc0.0.2.7', '192.0.519', '0300.0.2.7', '999.0.2.7', '2001:db8::1', '[2001:db8:0::1]', '[:]'],
])('%j is no plain host', async (host) => {
  await expect(check({ hosts: [host] })).rejects.toThrow('is not a plain host');
});

it.each([
  ['.env', join(root, '.env')],
  ['../outside/', outside],
  ['out/new/file', join(outside, 'new/file')],
  [`${root}/./out`, outside],
  ['~/made-up-by-a-test', join(realpathSync(homedir()), 'made-up-by-a-test')],
  [`${data}-other`, `${data}-other`],
])('the path %s is granted as its real one', async (given, real) => {
  expect(await check({ read: [given], write: [given] })).toEqual({ read: [real], write: [real] });
});

it.each([
  [data, "would show Farhand's own data"],
  [`${data}/jobs`, "would show Farhand's own data"],
  [data.replace(/farhand$/, 'Farhand'), "would show Farhand's own data"],
  ['dangling', "would show Farhand's own data"],
  ['/proc/made-up', "would show Farhand's own data"],
  ['../state', "holds Farhand's own data"],
  ['/', "holds Farhand's own data"],
  ['a\0b', 'control character'],
  ['odd', 'control character'],
  ['loop', 'a loop of links'],
  ['*.pem', 'only "~/" is expanded'],
  ['$HOME/.aws', 'only "~/" is expanded'],
  ['~other/.aws', 'only "~/" is expanded'],
])('the path %j is refused', async (path, cause) => {
  for (const kind of ['read', 'write']) await expect(check({ [kind]: [path] })).rejects.toThrow(cause);
});

it("grants a variable by its name, unless it is Farhand's or holds one of its credentials", async () => {
  process.env.MADE_UP_COPY = `Bearer ${KEY}`;
  expect(await check({ env: ['NPM_TOKEN', 'constructor'] })).toEqual({ env: ['NPM_TOKEN', 'constructor'] });
  for (const name of ['FARHAND_KEY', 'webcodex_token', 'MADE_UP_COPY'])
    await expect(check({ env: [name] })).rejects.toThrow("is Farhand's own");
  for (const name of ['A=b', '$A', 'AWS_*']) await expect(check({ env: [name] })).rejects.toThrow("a variable's name");
  delete process.env.MADE_UP_COPY;
});
