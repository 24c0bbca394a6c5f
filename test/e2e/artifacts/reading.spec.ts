import { beforeAll, describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { age, stored } from '../../support/database.js';
import { eventually } from '../../support/eventually.js';
import { folder, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { sha256 } from '../../support/texts.js';

const MIB = 1024 * 1024;
const GIF = Buffer.concat([Buffer.from('GIF89a'), randomBytes(MIB + 100)]);
const DATA = randomBytes(40_000);

const root = folder({
  'data.bin': DATA,
  'misnamed.png': GIF,
  'text.png': 'not a picture',
  'huge.gif': GIF,
  'over.bin': '',
  'main.ts': 'export {};\n',
  ...Object.fromEntries(['.env', '.ENV', 'a.pem'].map((name) => [name, 'hunter2'])),
});

let server, runner, caller;
const inspect = (path, action, more = {}) => caller.ok('inspect_project_artifact', { path, action, ...more });
const refusal = async (path, action, more = {}) =>
  (await caller.fails('inspect_project_artifact', { path, action, ...more })).error_kind;

beforeAll(async () => {
  truncateSync(join(root, 'huge.gif'), 4 * MIB);
  truncateSync(join(root, 'over.bin'), 256 * MIB + 1);
  symlinkSync('.env', join(root, 'innocent.txt'));
  symlinkSync(join(folder({ a: 'outside' }), 'a'), join(root, 'out'));
  execFileSync('mkfifo', [join(root, 'pipe')]);
  server = await startServer();
  runner = await startRunner(server.url, { app: root });
  caller = server.caller.with({ project: runner.projects[0] });
});

test('metadata', async () => {
  expect(await inspect('data.bin', 'metadata')).toEqual({
    path: 'data.bin',
    bytes: 40_000,
    sha256: sha256(DATA),
    mime_type: 'application/octet-stream',
  });
  expect((await inspect('main.ts', 'metadata')).mime_type).toBe('text/plain');
  expect(await inspect('absent', 'metadata', { allow_missing: true })).toEqual({ path: 'absent', exists: false });
});

test.each([
  ['absent', 'not_found'],
  ['.env', 'sensitive_path'],
  ['.ENV', 'sensitive_path'],
  ['a.pem', 'sensitive_path'],
  ['innocent.txt', 'sensitive_path'],
  ['out', 'invalid_path'],
  ['pipe', 'not_file'],
  ['.', 'not_file'],
  ['over.bin', 'too_large'],
])('every action refuses %s', async (path, kind) => {
  for (const action of ['metadata', 'inspect', 'image', 'export']) expect(await refusal(path, action)).toBe(kind);
});

test('pages add up to the file, and stop if it changes', async () => {
  const pages = [await inspect('data.bin', 'inspect')];
  while (pages.at(-1).suggested_call) {
    pages.push(await caller.ok('inspect_project_artifact', pages.at(-1).suggested_call.arguments));
  }
  expect(Buffer.concat(pages.map((page) => Buffer.from(page.content_base64, 'base64'))).equals(DATA)).toBe(true);

  writeFiles(root, { 'data.bin': randomBytes(DATA.length) });
  expect(await refusal('data.bin', 'inspect', pages[0].suggested_call.arguments)).toBe('artifact_changed');
  expect(await refusal('data.bin', 'inspect', { offset: 40_001 })).toBe('invalid_arguments');
});

test('an image comes back as an image block, typed by its bytes', async () => {
  const { content } = await caller.call('inspect_project_artifact', { path: 'misnamed.png', action: 'image' });
  expect(content.at(-1)).toEqual({ type: 'image', mimeType: 'image/gif', data: GIF.toString('base64') });
  expect(await refusal('text.png', 'image')).toBe('not_image');
  expect(await refusal('huge.gif', 'image')).toBe('too_large');
});

describe('export', () => {
  async function exported(path, content) {
    writeFiles(root, { [path]: content });
    return (await inspect(path, 'export')).url;
  }

  test('gives a link that downloads the file with no other credential', async () => {
    const { output, content } = await caller.call('inspect_project_artifact', {
      path: 'misnamed.png',
      action: 'export',
    });
    expect(content.at(-1)).toMatchObject({ type: 'resource_link', uri: output.url, name: 'misnamed.png' });
    expect(Buffer.from(await (await fetch(output.url)).arrayBuffer()).equals(GIF)).toBe(true);
    expect((await fetch(output.url, { method: 'HEAD' })).headers.get('content-length')).toBe(String(GIF.length));
    expect((await fetch(`${output.url.slice(0, -4)}AAAA`)).status).toBe(404);
    expect(await (await fetch(await exported('empty', ''))).text()).toBe('');
  });

  test('a page is a download that cannot run, and its name stays a name', async () => {
    const { headers } = await fetch(await exported('姓 "a"\r\nx-extra: 1.html', '<script></script>'));
    expect(Object.fromEntries(headers)).toMatchObject({
      'content-disposition': expect.stringMatching(
        /^attachment; .*UTF-8''%E5%A7%93%20%22a%22%0D%0Ax-extra%3A%201\.html$/,
      ),
      'content-security-policy': "default-src 'none'; sandbox",
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    });
    expect(headers.has('x-extra')).toBe(false);
  });

  test('serves only the content that was exported', async () => {
    const url = await exported('report.txt', 'first');
    writeFiles(root, { 'report.txt': 'later' });
    expect((await fetch(url)).status).toBe(410);
    writeFiles(root, { 'report.txt': 'first' });
    expect(await (await fetch(url)).text()).toBe('first');
  });

  test('reads no faster than the client, and breaks off if the file changes meanwhile', async () => {
    const response = await fetch(await exported('large.bin', Buffer.alloc(64 * MIB)));
    appendFileSync(join(root, 'large.bin'), 'more');
    await expect(response.arrayBuffer()).rejects.toThrow();
  });

  test('outlives the server, which keeps only its hash, until it expires', async () => {
    const url = await exported('kept.txt', 'kept');
    await server.stop();
    expect((await stored(server)).includes(url.split('/').at(-1))).toBe(false);
    await server.start();
    await eventually(async () => expect(await (await fetch(url)).text()).toBe('kept'));

    await age(server, 'artifact_links', 'expiresAt', 600_000);
    expect((await fetch(url)).status).toBe(404);
  });

  test('waits for an offline runner, and ends when the project is no longer shared', async () => {
    const url = await exported('shared.txt', 'shared');
    await runner.stop();
    await eventually(async () => expect((await fetch(url)).status).toBe(503));
    await startRunner(server.url, { app: folder({ 'shared.txt': 'shared' }) });
    expect((await fetch(url)).status).toBe(410);
  });
});
