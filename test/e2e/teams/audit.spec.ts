import { beforeAll, expect, test } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { query } from '../../support/database.js';
import { type Team, api, startTeam } from '../../support/team.js';

let team: Team;
let owner: Awaited<ReturnType<Team['user']>>;
let project: string;

beforeAll(async () => {
  team = await startTeam();
  owner = await team.user('owner');
  ({ project } = await team.runner('owner', 'box'));
});

test('a change is entered with who made it, and with none of its content; a read is not', async () => {
  const changes = [{ kind: 'create', path: 'plan.txt', content: 'the private words\n' }];
  await owner.ok('edit_project_files', { project, changes });
  await owner.ok('read_files', { project, items: [{ path: 'plan.txt' }] });
  await owner.ok('run_shell', { project, command: 'echo the private command' });
  const entries = await team.audit({ credential_id: owner.tokenId });
  expect(entries).toMatchObject([
    { actor: 'owner', action: 'tool.run_shell', outcome: 'ok', project, target: expect.stringMatching(/^wc_job_/) },
    { actor: 'owner', action: 'tool.edit_project_files', target: 'plan.txt', address: '127.0.0.1' },
  ]);
  expect(JSON.stringify(entries)).not.toContain('private');
});

test('a copy is entered under the project that it was written to', async () => {
  const destination = (await team.runner('owner', 'other')).project;
  const copy = { source_project: project, source_path: 'a.txt', destination_project: destination };
  await owner.ok('transfer_project_artifact', { ...copy, destination_path: 'b.txt' });
  await owner.ok('transfer_project_artifact', { ...copy, destination_path: 'c.txt', project });
  const entry = { action: 'tool.transfer_project_artifact', outcome: 'ok' };
  expect(await team.audit({ project: destination })).toMatchObject([entry, entry]);
});

test('each kind of denial is entered once', async () => {
  const guest = await team.user('guest');
  const narrow = await team.token('guest', { scopes: ['runtime:read'] });
  await guest.call('project_overview', { project });
  await new Caller(team.url, narrow.token).call('project_overview', { project });
  await team.grant(project, 'guest', 'viewer');
  await guest.call('run_shell', { project, command: 'true' });
  await api(team.url, guest.token).send('GET api/admin/users');
  await team.admin.ok(`DELETE tokens/${guest.tokenId}`);
  await guest.rpc('tools/list');
  const entries = await team.audit({ actor: 'Guest', outcome: 'denied' });
  expect(entries.reverse().map(({ action, error_kind, credential_id }) => [action, error_kind, credential_id])).toEqual(
    [
      ['tool.project_overview', 'unknown_project', guest.tokenId],
      ['tool.project_overview', 'insufficient_scope', narrow.id],
      ['tool.run_shell', 'permission_denied', guest.tokenId],
      ['request', 'permission_denied', guest.tokenId],
      ['request', 'unauthorized', guest.tokenId],
    ],
  );
});

test('admin actions are entered, failed ones too, naming tokens by id', async () => {
  await team.admin.ok('POST users', { username: 'third' });
  await team.admin.send('POST users', { username: 'third' });
  const first = await team.token('third');
  const second = await team.admin.ok(`POST tokens/${first.id}/rotate`);
  const { url } = await team.admin.ok('POST users/third/invitation');
  const entries = (await team.audit({ actor: 'bootstrap', limit: '5' })).reverse();
  expect(entries).toMatchObject([
    { action: 'user.create', outcome: 'ok', target: 'third' },
    { action: 'user.create', outcome: 'failed', error_kind: 'already_exists', target: 'third' },
    { action: 'token.create', target: first.id },
    { action: 'token.rotate', target: first.id, detail: expect.stringContaining(second.id) },
    { action: 'user.invite', target: 'third' },
  ]);
  for (const secret of [first.token, second.token, url.split('/').at(-1)])
    expect(JSON.stringify(entries)).not.toContain(secret);
});

test('since includes its moment and until does not', async () => {
  const [{ at, id }] = await team.audit({ limit: '1' });
  expect((await team.audit({ since: at })).map((entry) => entry.id)).toContain(id);
  expect((await team.audit({ until: at })).map((entry) => entry.id)).not.toContain(id);
  expect(await team.audit({ since: '2999-01-01' })).toEqual([]);
});

test('an export holds every entry across its batches, and a path stays text in a spreadsheet', async () => {
  await owner.ok('edit_project_files', {
    project,
    changes: [{ kind: 'create', path: '=SUM(1,2) é.txt', content: '' }],
  });
  await team.admin.ok('PATCH users/owner', {});
  await query(
    team,
    `WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 1049)
     INSERT INTO audit_entries (at, actor, action, outcome, target)
     SELECT at, actor, action, outcome, target FROM audit_entries, copies WHERE action = 'user.update'`,
  );
  const lines = (await team.admin.send('GET audit/export?format=jsonl&action=user.update')).text.trimEnd().split('\n');
  expect(new Set(lines.map((line) => JSON.parse(line).id)).size).toBe(1050);
  const { text, headers } = await team.admin.send('GET audit/export');
  expect(headers.get('content-type')).toBe('text/csv; charset=utf-8');
  expect(text.match(/^id,at,actor/gm)).toHaveLength(1);
  expect(text).toContain(`,"'=SUM(1,2) é.txt",`);
  expect(await team.audit({ action: 'audit.export' })).toHaveLength(2);
});

test('each user has their own rate limit, and the first refusal is entered', async () => {
  const limited = await startTeam({ FARHAND_RATE_LIMIT_PER_MINUTE: '8' });
  const [busy, quiet] = [await limited.user('busy'), await limited.user('quiet')];
  const list = ({ token }: Caller) => api(limited.url, token).send('GET api/tools/list');
  const answers = await Promise.all(Array.from({ length: 11 }, () => list(busy)));
  const refused = answers.filter(({ status }) => status === 429);
  expect(refused).toHaveLength(3);
  expect(refused[0].body.error).toMatch(/the limit is 8 a minute\. Try again in \d+ seconds/);
  expect(Number(refused[0].headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await list(quiet)).status).toBe(200);
  expect(await limited.audit({ actor: 'busy' })).toMatchObject([{ error_kind: 'rate_limited' }]);
});
