import { beforeAll, expect, test } from '@jest/globals';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { folder } from '../../support/folders.js';
import { runFarhand, startFarhand } from '../../support/processes.js';
import { type Team, api, startTeam } from '../../support/team.js';

let team: Team;
let owner: Caller;
const newCode = (terms = {}) => team.admin.ok('POST pairing-codes', { username: 'owner', ...terms });
const cat = async (project: string, path = 'a.txt') =>
  (await owner.ok('run_shell', { project, command: `cat ${path}` })).stdout_tail;

beforeAll(async () => {
  team = await startTeam();
  owner = await team.user('owner');
});

test('a code enrols one runner, which then restarts with or without it', async () => {
  const { code } = await newCode({ client_id: 'paired' });
  const state = folder();
  const env = { XDG_STATE_HOME: state, XDG_DATA_HOME: folder() };
  const dir = folder({ 'a.txt': 'one\n' });
  for (const args of [
    [team.url, dir, '--code', code],
    [team.url, dir, '--code', code],
    [`${team.url}/mcp`, dir],
  ]) {
    const runner = await startFarhand(['connect', ...args], env);
    expect([runner.project.split(':')[1], await cat(runner.project)]).toEqual(['paired', 'one\n']);
    await runner.kill();
  }
  const saved = join(state, 'farhand/pairings');
  expect(readdirSync(saved).map((name) => statSync(join(saved, name)).mode & 0o777)).toEqual([0o600]);
  expect(await team.audit({ action: 'runner.enrol' })).toMatchObject([{ actor: 'owner', outcome: 'ok' }]);

  const service = await runFarhand(['service', team.url, dir, '--print'], env);
  expect([service.stdout.includes('--client-id=paired'), service.stdout.includes('wc_')]).toEqual([true, false]);
  const again = await runFarhand(['connect', team.url, folder(), '--code', code], env);
  expect([again.code, again.stderr]).toEqual([78, expect.stringContaining('was already used')]);
  const elsewhere = await runFarhand(['connect', team.url.replace('127.0.0.1', 'localhost'), dir], env);
  expect(elsewhere.stderr).toContain('The runner has no key');
});

test('a code is not spent when its credential could not be saved, and can be withdrawn', async () => {
  const { code, id } = await newCode();
  const data = join(folder({ file: '' }), 'file');
  expect((await runFarhand(['connect', team.url, folder(), '--code', code, '--data', data])).stderr).toContain(
    'Cannot save',
  );
  expect((await team.admin.ok('GET pairing-codes')).items).toMatchObject([{ id, username: 'owner' }]);
  await team.admin.ok(`DELETE pairing-codes/${id}`);
  expect((await api(team.url).send('POST api/pairing/enroll', { code, client_id: 'late' })).status).toBe(403);
});

test('of those who present a code at the same moment, one gets a token', async () => {
  const { code } = await newCode();
  const attempts = [1, 2, 3, 4].map((n) =>
    api(team.url).send('POST api/pairing/enroll', { code, client_id: `racer-${n}` }),
  );
  expect((await Promise.all(attempts)).map(({ status }) => status).sort()).toEqual([200, 403, 403, 403]);
});

test('a runner token connects only the runner that it names', async () => {
  const { token } = await team.token('owner', { kind: 'runner', client_id: 'named' });
  const refused = await runFarhand([
    'connect',
    team.url,
    folder(),
    '--key',
    token,
    '--client-id',
    'other',
    '--data',
    folder(),
  ]);
  expect([refused.code, refused.stderr]).toEqual([78, expect.stringContaining('This token is for named')]);
});

test('a rotated token in the key file is taken up unattended, by the running runner and after a kill', async () => {
  const old = await team.token('owner', { kind: 'runner' });
  const keyFile = join(folder({ key: old.token }), 'key');
  const args = [
    'connect',
    team.url,
    folder({ 'a.txt': 'one\n' }),
    '--key-file',
    keyFile,
    '--data',
    folder(),
    '--no-sandbox',
  ];
  const runner = await startFarhand(args);
  const { token } = await team.admin.ok(`POST tokens/${old.id}/rotate`);
  await eventually(() => expect(runner.log()).toContain('This token is revoked'));
  writeFileSync(keyFile, `\uFEFF${token}\r\n`);
  expect(await eventually(() => cat(runner.project, keyFile))).not.toContain(token);
  await runner.kill();
  expect(await cat((await startFarhand(args)).project)).toBe('one\n');
});

test('guessing at codes is stopped', async () => {
  const guess = async () =>
    (await api(team.url).send('POST api/pairing/enroll', { code: 'wc_pair_guess', client_id: 'a' })).status;
  const statuses = await Promise.all(Array.from({ length: 21 }, guess));
  expect(new Set(statuses)).toEqual(new Set([403, 429]));
});
