import { describe, expect, test } from '@jest/globals';
import { readFileSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Caller } from '../../support/caller.js';
import { folder, repository } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { SHARED_KEY, share, startServer } from '../../support/product.js';

const refusal = async (args, env = {}) => {
  const { code, stdout, stderr } = await runFarhand(args, env);
  expect([code, stdout]).toEqual([78, '']);
  return stderr;
};

test('--version and --help', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect((await runFarhand(['--version'])).stdout).toBe(`${version}\n`);
  expect((await runFarhand(['--help'])).stdout).toMatch(/share[^]*server[^]*connect[^]*runner[^]*doctor[^]*service/);
});

describe('share', () => {
  test('keeps its data out of the project, and its sessions across a restart, under a new token', async () => {
    const dir = repository({ 'a.txt': 'x' });
    const env = { XDG_STATE_HOME: folder() };
    const first = await startFarhand(['share', dir, '--port', '0'], env);
    const { session_ref } = (await new Caller(first.url, first.token).session(first.project)).opened;
    expect(first.mcp_url).toBe(`${first.url}/mcp`);
    expect(await first.stop()).toBe(0);
    expect(readdirSync(dir).sort()).toEqual(['.git', 'a.txt']);
    expect(readdirSync(join(env.XDG_STATE_HOME, 'farhand'))).toHaveLength(1);

    const second = await startFarhand(['share', dir, '--port', '0'], env);
    expect((await new Caller(second.url, first.token).rpc('tools/list')).status).toBe(401);
    await new Caller(second.url, second.token).ok('list_project_files', { session_id: session_ref });
    expect(first.log() + second.log()).not.toContain('wc_pat_');
  });

  test("takes none of a team's settings, hides a data folder inside the project, and shares neither port nor data", async () => {
    const teamSettings = {
      FARHAND_SHARED_KEY_ENABLED: 'true',
      FARHAND_DATABASE_URL: 'no address',
      FARHAND_NATS_URL: 'no address',
    };
    const dir = folder({ 'a.txt': 'x' });
    const data = join(dir, 'state');
    const { url, inProject } = await share(dir, { data, env: teamSettings });
    expect((await new Caller(url, SHARED_KEY).rpc('tools/list')).status).toBe(401);
    const { items } = await inProject.ok('read_files', { items: [{ path: 'state/server/admin-token' }] });
    expect(items[0].reason_code).toBe('sensitive_path');
    expect(await runFarhand(['share', dir, '--port', new URL(url).port, '--data', folder()])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/Cannot listen.*--port/),
    });
    expect(await refusal(['share', dir, '--port', '0', '--data', data])).toContain('Another server is using');
    expect(await refusal(['connect', url, dir, '--key', SHARED_KEY, '--data', data])).toContain(
      'Another runner is using',
    );
  });

  test('names a folder that is not there', async () => {
    expect(await refusal(['share', join(folder(), 'absent')])).toContain('absent is not a folder');
  });
});

describe('server', () => {
  test('makes its admin token once, for its owner only, and reads WEBCODEX_ settings from a Windows-saved file', async () => {
    const data = folder();
    const file = join(
      folder({ settings: '\ufeffWEBCODEX_SHARED_KEY_ENABLED=True\r\n\r\nWEBCODEX_ADDR=127.0.0.1:0\r\n' }),
      'settings',
    );
    const start = (env = {}) => startFarhand(['server', '--data', data], { WEBCODEX_ENV_FILE: file, ...env });
    const first = await start();
    const token = readFileSync(join(data, 'admin-token'), 'utf8').trim();
    expect(statSync(join(data, 'admin-token')).mode & 0o777).toBe(0o600);
    await new Caller(first.url, SHARED_KEY).ok('list_projects');
    await first.stop();

    const { url } = await start({ FARHAND_SHARED_KEY_ENABLED: 'false' });
    expect((await new Caller(url, SHARED_KEY).rpc('tools/list')).status).toBe(401);
    expect((await new Caller(url, token).rpc('tools/list')).status).toBe(403);
  });

  test('refuses a second server on its SQLite file, by whatever path', async () => {
    const [data, link] = [folder(), join(folder(), 'link')];
    symlinkSync(data, link);
    await startFarhand(['server', '--port', '0', '--data', data]);
    expect(await refusal(['server', '--port', '0', '--data', link])).toContain('Another server is using');
  });

  test('takes a data folder that starts with ~, and none that is a file', async () => {
    const HOME = folder({ file: '' });
    expect(await refusal(['server', '--port', '0'], { HOME, FARHAND_DATA: '~/file' })).toContain(
      `Cannot make the data folder ${join(HOME, 'file')}`,
    );
  });

  test('does not start, nor does share, with a WebCodex restriction that it would ignore', async () => {
    const file = join(folder({ settings: 'WEBCODEX_PERMISSION_MODE=require_approval\r\n' }), 'settings');
    const env = { WEBCODEX_ENV_FILE: file, WEBCODEX_MCP_TOOL_EXPOSURE: '{}', WEBCODEX_ACTIVITY_MAX_ROWS: ' ' };
    for (const command of [['server'], ['share', folder()]]) {
      const stderr = await refusal([...command, '--port', '0', '--data', folder()], env);
      expect(stderr.match(/WEBCODEX_\w+/g)).toEqual(['WEBCODEX_PERMISSION_MODE', 'WEBCODEX_MCP_TOOL_EXPOSURE']);
    }
  });

  test('names every bad setting, and repeats no password', async () => {
    const bad = {
      FARHAND_PUBLIC_URL: 'example.com',
      FARHAND_TOKEN: 'short',
      FARHAND_DATABASE_URL: 'mysql://user:hunter2@host/db',
      FARHAND_SHARED_KEY_ENABLED: 'maybe',
      FARHAND_MCP_HOST_BUDGET_SECS: 'soon',
    };
    const stderr = await refusal(['server', '--data', folder()], bad);
    for (const name of Object.keys(bad)) expect(stderr).toContain(name);
    expect(stderr).not.toContain('hunter2');
  });
});

describe('runner', () => {
  test('reads a file as an editor saves it, with paths relative to it, and hides it', async () => {
    const { url, caller } = await startServer();
    const toml = `\ufeffserver_url = "${url}/"\r\ntoken_file = "key"\r\nclient_id = "box"\r\ndata_dir = "state"\r\n\r\n[policy]\r\nallowed_roots = ["."]\r\n\r\n[[projects]]\r\nid = "here"\r\npath = "."\r\nname = "Été"`;
    const dir = folder({ 'runner.toml': toml, key: `\ufeff${SHARED_KEY}\r\n`, 'a.txt': '' });
    expect((await startFarhand(['runner', '--config', join(dir, 'runner.toml')])).projects).toEqual(['agent:box:here']);
    expect((await caller.ok('list_projects')).projects[0].name).toBe('Été');
    const { items } = await caller.ok('read_files', {
      project: 'here',
      items: [{ path: 'runner.toml' }, { path: 'key' }],
    });
    expect(items.map(({ reason_code }) => reason_code)).toEqual(['sensitive_path', 'sensitive_path']);
  });

  const head = 'server_url = "http://127.0.0.1:9"\nclient_id = "box"\ndata_dir = "state"\n';
  test.each([
    ['a syntax error, without quoting the token', `${head}token = "do-not-print-me\n`, /line 4/],
    ['a missing key', head, /no key/],
    [
      'a project outside the roots',
      `${head}token = "k"\n[policy]\nallowed_roots = ["a"]\n[[projects]]\nid = "p"\npath = "."\n`,
      /outside the runner's allowed roots/,
    ],
  ])('names %s', async (_, toml, cause) => {
    const stderr = await refusal(['runner', '--config', join(folder({ 'runner.toml': toml }), 'runner.toml')]);
    expect(stderr).toMatch(cause);
    expect(stderr).not.toContain('do-not-print-me');
  });
});
