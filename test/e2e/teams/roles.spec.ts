import { beforeAll, describe, expect, test } from '@jest/globals';
import { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { type Team, api, startTeam } from '../../support/team.js';

let team: Team;
let owner: Caller;
let project: string;
let count = 0;

async function member(role?: string) {
  const username = `member-${++count}`;
  const caller = await team.user(username);
  if (role) await team.grant(project, username, role);
  return Object.assign(caller, { username });
}
const read = (caller: Caller, target = project) =>
  caller.call('read_files', { project: target, items: [{ path: 'a.txt' }] });
const account = async (username: string, terms = {}) =>
  api(
    `${team.url}/api/account`,
    (await team.token(username, { scopes: ['account:manage', 'project:read'], ...terms })).token,
  );

beforeAll(async () => {
  team = await startTeam();
  owner = await team.user('owner');
  ({ project } = await team.runner('owner', 'box'));
});

describe('members', () => {
  test('a member sees the project, whose it is and their role; a stranger sees nothing', async () => {
    expect((await (await member('viewer')).ok('list_projects')).projects).toMatchObject([
      { id: project, owner: 'owner', role: 'viewer' },
    ]);
    const stranger = await member();
    expect([(await stranger.ok('list_projects')).projects, (await stranger.ok('list_agents')).agents]).toEqual([
      [],
      [],
    ]);
  });

  test("a developer's read-only token closes their own session, and not a teammate's", async () => {
    const developer = await member('developer');
    const reader = new Caller(team.url, (await team.token(developer.username, { scopes: ['runtime:read'] })).token);
    const open = async (who: Caller) => ({ session_id: (await who.ok('start_session', { project })).session_id });
    const theirs = await open(owner);
    expect((await reader.fails('close_session', theirs)).required_scopes).toEqual(['session:collaborate']);
    await reader.ok('close_session', await open(reader));
    await developer.ok('close_session', theirs);
  });

  test("a viewer reads another's session and job, but cannot steer them", async () => {
    const viewer = await member('viewer');
    const { session_id } = await owner.ok('work_on_project', { project, instruction: 'Tidy up' });
    const { job_id } = await owner.ok('run_job', { session_id, command: 'echo started; sleep 600' });
    expect(JSON.stringify(await viewer.ok('list_sessions', { project }))).toContain('Tidy up');
    await viewer.ok('session_summary', { session_id });
    await eventually(async () => expect((await viewer.ok('read_job_log', { job_id })).text).toContain('started'));
    for (const [tool, args] of [
      ['stop_job', { job_id, confirm: true }],
      ['close_session', { session_id }],
      ['work_on_project', { session_id, instruction: 'Do something else' }],
      ['list_projects', { _wc: { record: session_id } }],
    ] as const)
      expect([tool, (await viewer.fails(tool, args)).error_kind]).toEqual([tool, 'permission_denied']);
    await (await member('developer')).ok('stop_job', { job_id, confirm: true });
  });

  test("a developer resumes another's session, and its edits stay one body of work", async () => {
    const [first, second] = [await member('developer'), await member('developer')];
    const create = (path: string) => ({ changes: [{ kind: 'create', path, content: 'text\n' }] });
    const { session_id } = await first.ok('work_on_project', { project, instruction: 'Add two files' });
    await first.ok('edit_project_files', { session_id, ...create('first.txt') });
    const { session_ref } = await second.ok('work_on_project', { session_id, instruction: 'Carry on' });
    await second.ok('edit_project_files', { session_id: session_ref, ...create('second.txt') });
    expect(await first.text('show_changes', { session_id })).toMatch(/first\.txt[^]*second\.txt/);
  });

  test('a worktree has the members of its source', async () => {
    const developer = await member('developer');
    const opened = await developer.ok('work_on_project', { project, instruction: 'Work apart', mode: 'worktree' });
    expect(opened.project).not.toBe(project);
    expect((await read(await member('viewer'), opened.project)).success).toBe(true);
    expect((await read(await member(), opened.project)).output.error_kind).toBe('unknown_project');
    await team.admin.ok(`DELETE projects/${project}/members/${developer.username}`);
    expect((await read(developer, opened.project)).output.error_kind).toBe('unknown_project');
  });
});

describe('revocation', () => {
  test('a removed member loses the project by every name, with their own session and job', async () => {
    const developer = await member('developer');
    const { session_ref, project_ref } = await developer.ok('work_on_project', { project, instruction: 'Look' });
    const { job_id } = await developer.ok('run_job', { project, command: 'true' });
    await team.admin.ok(`DELETE projects/${project}/members/${developer.username}`);
    expect((await read(developer, project_ref)).output.error_kind).toBe('unknown_project');
    expect((await developer.fails('session_summary', { session_id: session_ref })).error_kind).toBe(
      'unknown_session_id',
    );
    expect((await developer.fails('read_job_log', { job_id })).error_kind).toBe('job_not_found');
    expect((await developer.ok('list_jobs')).jobs).toEqual([]);
  });

  test("disabling a user stops their calls and drops their runner's link, until they are enabled", async () => {
    const user = await member();
    const runner = await team.runner(user.username, 'suspended');
    await team.grant(runner.project, 'owner', 'viewer');
    await team.admin.ok(`PATCH users/${user.username}`, { disabled: true });
    expect((await user.rpc('tools/list')).status).toBe(401);
    await eventually(() => expect(runner.log()).toContain('user is disabled'));
    expect((await read(owner, runner.project)).output.error_kind).toBe('agent_offline');
    await team.admin.ok(`PATCH users/${user.username}`, { disabled: false });
    await eventually(async () => expect((await read(user, runner.project)).success).toBe(true));
  });

  test("revoking a runner's token drops that link and no other", async () => {
    const runner = await team.runner('owner', 'revoked');
    await team.admin.ok(`DELETE tokens/${runner.issued.id}`);
    await eventually(() => expect(runner.log()).toContain('This token is revoked'));
    expect((await read(owner, runner.project)).output.error_kind).toBe('agent_offline');
    expect((await read(owner)).success).toBe(true);
  });
});

describe('your own account', () => {
  test('a token issues none that can do more, or for longer', async () => {
    const { username } = await member('viewer');
    const mine = await account(username, { expires_in_days: 1 });
    const issued = await mine.ok('POST tokens', { expires_in_days: 30 });
    expect(issued.scopes).toEqual(['project:read']);
    expect(Date.parse(issued.expires_at)).toBeLessThanOrEqual(Date.now() + 86_400_000);
    expect((await read(new Caller(team.url, issued.token))).success).toBe(true);
    const wide = (await mine.ok('GET tokens')).items.find(({ scopes }) => scopes.includes('job:run'));
    for (const [request, body] of [
      ['POST tokens', { scopes: ['job:run'] }],
      [`POST tokens/${wide.id}/rotate`],
      ['POST pairing-codes'],
    ])
      expect([request, (await mine.send(request, body)).status]).toEqual([request, 403]);
  });

  test("another user's tokens do not exist", async () => {
    const [one, other] = [await member(), await member()];
    const mine = await account(one.username);
    expect(new Set((await mine.ok('GET tokens')).items.map(({ username }) => username))).toEqual(
      new Set([one.username]),
    );
    for (const request of [`DELETE tokens/${other.tokenId}`, `POST tokens/${other.tokenId}/rotate`])
      expect((await mine.send(request)).status).toBe(404);
    await mine.ok(`DELETE tokens/${one.tokenId}`);
    expect([(await one.rpc('tools/list')).status, (await other.rpc('tools/list')).status]).toEqual([401, 200]);
  });

  test('maintainers choose the members, and nobody removes the owner', async () => {
    const newcomer = await member();
    const add = async (role?: string) => {
      const theirs = await account((await member(role)).username);
      return (await theirs.send(`PUT projects/${project}/members/${newcomer.username}`, { role: 'viewer' })).status;
    };
    expect([await add(), await add('developer'), (await read(newcomer)).success]).toEqual([404, 403, false]);
    expect([await add('maintainer'), (await read(newcomer)).success]).toEqual([204, true]);
    expect((await team.admin.fails(`DELETE projects/${project}/members/owner`))[2]).toContain('always maintains');
  });
});
