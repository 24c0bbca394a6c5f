import { afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeInBrowser, newPage, press, shows } from '../../support/browser.js';
import { Caller } from '../../support/caller.js';
import { folder, repository } from '../../support/folders.js';
import { meddlingLink } from '../../support/meddling-link.js';
import { ADMIN_TOKEN, SHARED_KEY, startRunner } from '../../support/product.js';
import { type Team, api, startTeam } from '../../support/team.js';
import { type Visitor, signedIn } from '../../support/visitor.js';
import { ended } from '../jobs/support.js';

const HOST = { hosts: ['example.invalid'] };
const project = 'agent:workstation:shop';

let team: Team;
let runner: Awaited<ReturnType<typeof startRunner>>;
let owners: Caller;
let agent: Caller;
let dir: string;
let key: string;
let people: Record<'lead' | 'boss' | 'peer' | 'viewer' | 'stranger', Visitor>;

const ask = async (request: object, who = agent) => {
  const parked = await who.fails('request_access', request);
  expect(parked).toMatchObject({ error_kind: 'approval_pending', state_changed: false });
  return parked.approval_id;
};
const grant = (id: string, extent = 'project', who = people.lead) =>
  who.api.fails(`POST console/approvals/${id}/grant`, { extent });
const GRANTED = [204, undefined, undefined];
const outcome = (approval_id: string, who = owners) => who.call('wait_for_approval', { approval_id, wait_secs: 0 });
const pageOf = (id: string, who = people.lead) => who.api.ok(`GET console/approvals/${id}`);
const listed = (who = people.lead) => who.api.ok(`GET console/projects/${key}/grants`);
const withdraw = (id: string, who = people.lead) => who.api.fails(`DELETE console/projects/${key}/grants/${id}`);
/** The job of a command, once it has ended. */
const ran = async (command: string, who = agent) => ended(who, (await who.ok('run_job', { command })).job_id);
const runnerToken = async (client_id: string) => (await team.token('lead', { kind: 'runner', client_id })).token;

beforeAll(async () => {
  team = await startTeam({ FARHAND_SHARED_KEY_ENABLED: 'true' });
  owners = await team.user('lead');
  agent = owners.with({ project });
  dir = repository({ 'package.json': '{"scripts":{"test":"node --test"}}', '.gitignore': '.env\n' });
  const settings = { token: await runnerToken('workstation'), policy: { allow_asking: true } };
  runner = await startRunner(team.url, { shop: dir }, settings);
  await team.admin.ok('POST users', { username: 'boss', role: 'admin' });
  const names = ['lead', 'boss', 'peer', 'viewer', 'stranger'];
  people = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await signedIn(team, name)])));
  for (const [name, role] of Object.entries({ boss: 'maintainer', peer: 'developer', viewer: 'viewer' }))
    await team.grant(project, name, role);
  [{ key }] = await people.lead.api.ok('GET console/projects');
});
afterEach(async () => {
  for (const { id } of (await listed()).grants) await withdraw(id);
});

describe('asking', () => {
  test('a request waits whatever the policy, and its page holds what the runner made of it', async () => {
    const outside = folder();
    symlinkSync(outside, join(dir, 'link'));
    const { job_id } = await ran('echo one\necho two');
    const request = { job_id, hosts: ['Example.Invalid:8443'], read: ['link/a', '.env'], reason: 'To deploy' };
    const session = await agent.session(project);
    const parked = await session.fails('call_runtime_tool', {
      ...{ project: undefined, session_id: undefined },
      tool: 'request_access',
      arguments: { ...request, session_id: session.opened.session_ref },
    });
    const id = parked.approval_id;
    expect(parked).toMatchObject({
      error: expect.stringContaining(`the runner's owner, at ${team.url}/console/approvals/${id},`),
      suggested_call: { tool: 'wait_for_approval', arguments: { approval_id: id } },
    });
    for (const commands of ['deny', 'ask', 'auto']) {
      await team.admin.ok(`PATCH projects/${project}/policy`, { commands });
      expect(await ask(request, session)).toBe(id);
    }
    const access = { hosts: ['example.invalid:8443'], read: [join(outside, 'a'), join(dir, '.env')] };
    const command = { Command: 'echo one\necho two', 'In the folder': dir };
    const shown = await pageOf(id, people.viewer);
    expect(shown.session_id).toBe(session.opened.session_id);
    expect(shown.access_request).toEqual({ access, command, job_id, reason: 'To deploy', owner: 'lead' });
    expect((await listed()).grants).toEqual([]);
  });

  test('what nobody may grant is refused before anyone is asked', async () => {
    const waiting = async () => (await people.lead.api.ok('GET console/overview')).approvals.length;
    const before = await waiting();
    for (const [request, kind, cause] of [
      [{ hosts: [], unconfined: false }, 'invalid_arguments', 'asks for nothing'],
      [{ ...HOST, project: undefined }, 'invalid_arguments', 'Nothing names a project'],
      [{ unconfined: true }, 'invalid_arguments', 'give its job_id'],
      [{ ...HOST, job_id: 'wc_job_none' }, 'job_not_found', 'no job'],
      [{ ...HOST, extent: 'project' }, 'invalid_arguments', 'extent'],
      [{ hosts: ['*.example.invalid'] }, 'invalid_arguments', 'not a plain host'],
      [{ read: [runner.config] }, 'sensitive_path', "Farhand's own data"],
      [{ write: [runner.data] }, 'sensitive_path', "Farhand's own data"],
      [{ env: ['FARHAND_KEY'] }, 'permission_denied', "Farhand's own"],
    ] as const) {
      const { error_kind, error } = await agent.fails('request_access', request);
      expect([request, error_kind, error]).toEqual([request, kind, expect.stringContaining(cause)]);
    }
    expect(await waiting()).toBe(before);
  });

  test('neither a code cell nor a workflow client can ask', async () => {
    const session = await agent.session(project);
    const source = `await tools.request_access(${JSON.stringify(HOST)})`;
    expect((await session.fails('execute_mutating_code_mode', { source })).error).toContain('may not call');
    const { raw } = await agent.at('/mcp/workflows').rpc('tools/call', { name: 'request_access', arguments: HOST });
    expect(raw).toContain('no tool');
  });

  test("with nobody to ask, the answer names the keys of the runner's file", async () => {
    const refusal = async (who: Caller, client: string) =>
      (await who.fails('request_access', { project: `agent:${client}:a`, ...HOST, env: ['A'] })).error;
    const byFile = "set allowed_hosts and allowed_env under [policy] in the runner's file";
    const link = await meddlingLink(team.url);
    link.toServer = (frame) => [frame.replace('"mayAsk"', '"unheardOf"')];
    const start = async (url: string, client_id: string, allow_asking: boolean, token?: string) =>
      startRunner(
        url,
        { a: folder() },
        { client_id, token: token ?? (await runnerToken(client_id)), policy: { allow_asking } },
      );
    const runners = await Promise.all([start(link.url, 'old', true), start(team.url, 'keyed', true, SHARED_KEY)]);

    expect(await refusal(owners, 'old')).toMatch(
      /^The runner is too old .* upgrade it to Farhand .* set allowed_hosts/,
    );
    expect(await refusal(team.caller, 'keyed')).toMatch(/came by a shared key/);
    expect(await refusal(team.caller, 'keyed')).toContain(`Ask the user to ${byFile}.`);
    await Promise.all(runners.map((other) => other.stop()));
    link.close();
  });
});

describe('answering', () => {
  test("only the runner's owner grants, in person, and not by the route that runs a call", async () => {
    const peers = new Caller(team.url, (await team.token('peer')).token);
    const id = await ask({ project, ...HOST }, peers);
    for (const who of [people.boss, people.peer, people.viewer]) {
      expect(await grant(id, 'project', who)).toEqual([403, 'permission_denied', expect.stringContaining('Only lead')]);
      expect((await pageOf(id, who)).cannot_approve).toContain('Only lead');
    }
    expect((await grant(id, 'project', people.stranger))[1]).toBe('not_found');
    for (const token of [owners.token, ADMIN_TOKEN]) {
      const answer = await api(`${team.url}/api`, token).send(`POST console/approvals/${id}/grant`, {
        extent: 'project',
      });
      expect(answer.status).toBe(403);
    }
    for (const who of [people.lead, people.boss])
      expect((await who.api.fails(`POST console/approvals/${id}/approve`, {}))[1]).toBe('permission_denied');
    expect([(await grant(id, 'once'))[2], (await grant(id, 'ever'))[0]]).toEqual([
      expect.stringContaining('no recorded command'),
      400,
    ]);
    expect([(await outcome(id, peers)).output.error_kind, (await listed()).grants]).toEqual(['approval_pending', []]);

    const answers = await Promise.all([grant(id), grant(id)]);
    expect(answers.map(([status]) => status).sort()).toEqual([204, 409]);
    expect((await outcome(id, peers)).output).toEqual({ granted: 'project', note: 'Run the same command again.' });
    expect((await listed(people.viewer)).grants).toEqual([
      { id, access: HOST, granted_by: 'lead', granted_at: expect.any(Number) },
    ]);
    expect(await team.audit({ action: 'access.grant', outcome: 'ok', target: id })).toMatchObject([
      { actor: 'lead', project, detail: 'project, asked by peer: hosts example.invalid' },
    ]);
  });

  test('any developer may refuse, and then nothing can be granted', async () => {
    const id = await ask({ hosts: ['refused.invalid'] });
    expect((await people.viewer.api.send(`POST console/approvals/${id}/deny`, {})).status).toBe(403);
    await people.peer.api.ok(`POST console/approvals/${id}/deny`, { note: 'Use the mock' });
    expect([(await outcome(id)).error, (await grant(id))[0]]).toEqual([expect.stringContaining('Use the mock'), 409]);
  });

  test('the owner answers their own agent even where a second person is required, and cannot grant another kind of call', async () => {
    await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: true, commands: 'ask' });
    const [request, call] = [await ask(HOST), await agent.fails('run_shell', { command: 'true' })];
    const answers = [await grant(request), await grant(call.approval_id)];
    await team.admin.ok(`PATCH projects/${project}/policy`, { second_person: false, commands: 'auto' });
    expect(answers).toEqual([GRANTED, [400, 'invalid_arguments', expect.stringContaining('does not ask for access')]]);
  });

  test('nothing is granted once a path has become a link, or the token that asked has ended', async () => {
    const swapped = await ask({ read: ['notes'] });
    symlinkSync(folder(), join(dir, 'notes'));
    const issued = await team.token('lead');
    const orphaned = await ask({ project, ...HOST }, new Caller(team.url, issued.token));
    await team.admin.ok(`DELETE tokens/${issued.id}`);
    for (const [id, cause] of [
      [swapped, 'now leads elsewhere'],
      [orphaned, 'has ended'],
    ])
      expect([(await grant(id))[2], (await outcome(id)).error]).toEqual(Array(2).fill(expect.stringContaining(cause)));
    expect((await listed()).grants).toEqual([]);
  });

  test('a maintainer withdraws a grant, and a developer cannot', async () => {
    const id = await ask(HOST);
    await grant(id);
    expect((await withdraw(id, people.peer))[0]).toBe(403);
    expect([await withdraw(id, people.boss), (await withdraw(id))[1]]).toEqual([GRANTED, 'not_found']);
    expect((await listed()).grants).toEqual([]);
    expect(await team.audit({ action: 'access.withdraw', outcome: 'ok', target: id })).toMatchObject([
      { actor: 'boss', project, detail: 'hosts example.invalid' },
    ]);
  });

  test('grants and requests outlast restarts, and wait for a runner that is away or has stopped asking', async () => {
    const [granted, waiting] = [await ask(HOST), await ask({ env: ['A'] })];
    await grant(granted);
    await runner.kill();
    await team.stop();
    await team.start();
    expect(await listed()).toEqual({ grants: [], unavailable: expect.stringContaining('it is offline') });
    expect([(await grant(waiting))[1], (await withdraw(granted))[1]]).toEqual(['agent_offline', 'agent_offline']);
    expect((await pageOf(waiting)).status).toBe('waiting');

    const file = readFileSync(runner.config, 'utf8');
    writeFileSync(runner.config, file.replace('allow_asking = true', ''));
    await runner.start();
    const refusals = [(await agent.fails('request_access', { write: ['/made-up'] })).error, (await grant(waiting))[2]];
    await runner.stop();
    writeFileSync(runner.config, file);
    await runner.start();
    expect(refusals).toEqual([
      "The runner does not take requests for access. Ask the user to set writable_paths under [policy] in the runner's file, or allow_asking = true.",
      expect.stringContaining('does not take requests'),
    ]);
    expect((await listed()).grants).toMatchObject([{ id: granted }]);
  });
});

describeInBrowser('in a browser', () => {
  test('the owner reads a request as text, grants it, finds it on the project, and withdraws it', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    const { job_id } = await ran(`echo '${markup}' # \u202eharmless`);
    const id = await ask({ job_id, unconfined: true, reason: markup });
    const page = await newPage({ extraHTTPHeaders: { cookie: people.lead.cookie } });
    await page.goto(`${team.url}/console/approvals/${id}`);
    await shows(page.getByRole('region', { name: 'The command' }), `echo '${markup}' # U+202Eharmless`);
    const opened = page.getByRole('region', { name: 'What would be opened' });
    for (const text of ['Run without the sandbox', 'then runs as lead', "The agent's own words", markup])
      await shows(opened, text);
    await press(page, 'Grant once');
    await shows(page, 'Approved by lead: once');
    expect((await outcome(id)).output).toMatchObject({ granted: 'once' });

    await page.getByRole('main').getByRole('link', { name: 'shop' }).click();
    const card = page.getByRole('region', { name: 'Sandbox' });
    await shows(card, `For one run of echo '${markup}'`);
    await press(card, 'Withdraw');
    await press(page.getByRole('dialog'), 'Withdraw');
    await shows(card, 'Nothing is granted');
    expect(page.problems).toEqual([]);
  });
});
