import { beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeInBrowser, press, shows } from '../../support/browser.js';
import type { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { repository, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { api } from '../../support/team.js';
import { WITH_APPS, appClient, openApp } from './host.js';
import { finished } from '../validation/workbench.js';

let caller: Caller;
const project = 'shop';
const dir = repository({
  'package.json': '{"scripts":{"test":"node --test"}}',
  'a.test.js': "require('node:test')('passes', () => {});\n",
  'src/<b>é #1.js': 'const tag = "</script><b>bold</b>";\n',
  '.env': 'SECRET=1\n',
  '.gitignore': 'received\n',
});

beforeAll(async () => {
  const server = await startServer({ FARHAND_INSTANCE_NAME: 'Example Works' });
  caller = server.caller;
  await startRunner(
    server.url,
    { shop: dir },
    { coding_agents: [{ id: 'scribe', name: 'Scribe', command: ['sh', '-c', 'cat >> received'] }] },
  );
});

describe('listing', () => {
  const withApps = { _meta: { 'io.modelcontextprotocol/clientCapabilities': WITH_APPS } };
  const uiOf = (tools) =>
    Object.fromEntries(tools.filter(({ _meta }) => _meta).map(({ name, _meta }) => [name, _meta.ui]));

  test('only a host with Apps is offered them, in either protocol generation, with their own tools marked', async () => {
    const offered = uiOf((await caller.rpc('tools/list', withApps)).body.result.tools);
    expect(offered).toMatchObject({
      present_work_result: { resourceUri: 'ui://webcodex/work-result/v1' },
      open_webcodex_workbench: { resourceUri: 'ui://webcodex/workbench/v5' },
      get_work_result_state: { visibility: ['app'] },
      submit_workbench_work: { visibility: ['app'] },
    });
    expect(uiOf((await (await appClient(caller)).listTools()).tools)).toEqual(offered);
    expect(uiOf((await caller.rpc('tools/list', {}, { query: '?tools=all' })).body.result.tools)).toEqual({});
    expect(await caller.text('read_tool_manifest')).not.toContain('get_work_result_state');
  });

  test('a tool that the Workbench shares with models gives each reader a step that they can take', async () => {
    const [name, args] = ['search_webcodex_resources', { kind: 'file', project: 'absent', query: 'a' }];
    const errorOf = async (params: object) =>
      (await caller.rpc('tools/call', { ...params, ...withApps })).body.result.structuredContent.error;
    expect(await errorOf({ name, arguments: args })).toContain('Look for it under Projects');
    expect(await errorOf({ name: 'call_runtime_tool', arguments: { tool: name, arguments: args } })).toContain(
      'list_projects',
    );
  });

  test('the setting turns them off', async () => {
    const { caller: plain } = await startServer({ FARHAND_MCP_APPS_ENABLED: 'false' });
    expect(uiOf((await plain.rpc('tools/list', withApps)).body.result.tools)).toEqual({});
  });
});

test("the card's receipt is the finish's, and each session keeps its own", async () => {
  const [mine, other] = [await caller.session(project), await caller.session(project)];
  const finish = async (args: object) =>
    (await api(caller.url, caller.token).ok('POST api/actions/finish_coding_task', { ...mine.defaults, ...args }))
      .output;
  const receipt = async (session: Caller) => (await session.ok('get_work_result_state')).work_result.task_outputs;
  const { task_outputs: others } = await other.ok('finish_coding_task', { outputs: ['a.test.js'] });
  const { task_outputs } = await finish({ outputs: ['package.json'], _wc: { record: other.opened.session_ref } });
  expect([await receipt(mine), await receipt(other)]).toEqual([task_outputs, others]);
  const [{ uri }] = (await mine.ok('search_webcodex_resources', { kind: 'artifact' })).resources;
  expect(await caller.ok('read_webcodex_resource', { uri })).toMatchObject({ sha256: task_outputs.items[0].sha256 });
  await finish({});
  expect([await receipt(mine), await receipt(other)]).toEqual([undefined, others]);
});

test.each([
  ['file/shop/.env', 'sensitive_path'],
  ['file/shop/..%2Fother', 'invalid_path'],
  ['file/shop/%E0', 'invalid_arguments'],
  ['project/nowhere', 'unknown_project'],
])('the resource %s is refused', async (rest, kind) => {
  expect((await caller.fails('read_webcodex_resource', { uri: `webcodex-resource://${rest}` })).error_kind).toBe(kind);
});

describeInBrowser('through the host bridge', () => {
  test('the Work Result card follows the work by itself, and then keeps its revision', async () => {
    const session = await caller.session(project, { instruction: 'Add a <i>greeting</i>' });
    const { app, page, heard } = await openApp(caller, 'present_work_result', session.defaults);
    await shows(app, 'Add a <i>greeting</i>');
    await shows(app, '0 files changed');
    await session.ok('write_project_file', { path: 'hello.js', content: 'exports.hello = "sealed words";\n' });
    await shows(app, 'A needed check has not been run');
    expect((await finished(session, { action: 'test' })).success).toBe(true);
    await session.ok('show_changes', { include_diff: true });
    await session.ok('finish_coding_task');
    await shows(app, 'Revision 1');
    await app.getByText('Proven', { exact: true }).waitFor();

    writeFiles(dir, { 'hello.js': 'exports.hello = "later words";\n' });
    await shows(app, 'The source has changed since the finish');
    await shows(app, 'Stale');
    await press(app, 'hello.js');
    await shows(app, 'sealed words');
    await press(app, 'Show it as it is now');
    await press(app, 'hello.js');
    await shows(app, 'later words');
    await press(app, 'Review in the console');
    await eventually(() =>
      expect(heard.link).toEqual([{ url: `${caller.url}/console/sessions/${session.opened.session_id}` }]),
    );
    expect(page.problems).toEqual([]);
    await page.close();
  });

  test('the card works from text alone, in a host that drops structured content', async () => {
    const session = await caller.session(project, { instruction: 'Polish the brass' });
    const { app, page, result } = await openApp(caller, 'present_work_result', session.defaults, { stripsData: true });
    expect(result.content[0].text).toContain(`/console/sessions/${session.opened.session_id}`);
    await shows(app, 'Polish the brass');
    const refused = await openApp(caller, 'present_work_result', { project: 'absent' }, { stripsData: true });
    await shows(refused.app, 'absent');
    await Promise.all([page.close(), refused.page.close()]);
  });

  test('the Workbench browses, adds references, shows todos and submits work to the chat exactly once', async () => {
    const session = await caller.session(project, { instruction: 'Plan the release' });
    await session.ok('post_session_message', { kind: 'todo', message: 'Write the notes' });
    const { goal } = await caller.ok('create_goal', {
      title: 'Release',
      objective: 'Get it out',
      idempotency_key: 'g',
    });
    const { app, page, heard, lose } = await openApp(caller, 'open_webcodex_workbench', {});
    await shows(app, 'Example Works');
    await press(app, 'Work');
    await shows(app, 'Choose a project first');
    await press(app, 'Projects');
    await press(app, 'shop');
    await press(app, 'Work');
    await shows(app, 'New work');
    expect(await app.textContent()).not.toContain('Write the notes');
    await press(app, 'Sessions');
    await press(app, 'Plan the release');
    await shows(app, 'Write the notes');

    await press(app, 'Files');
    await shows(app, 'package.json');
    expect(await app.getByRole('listitem').allInnerTexts()).not.toContainEqual(expect.stringContaining('.env'));
    await app.getByLabel('Find a file').fill('SRC É');
    await press(app, 'src/<b>é #1.js');
    await shows(app, '"</script><b>bold</b>"');
    await press(app, 'Add src/<b>é #1.js to the chat');
    await press(app, 'Goals');
    await press(app, 'Add Release to the chat');
    await eventually(() => expect(heard.context).toHaveLength(2));
    const [file, goalUri] = heard.context[1].content[0].text.match(/webcodex-resource:\S+/g);
    expect((await caller.ok('read_webcodex_resource', { uri: file })).text).toContain('bold');
    expect((await (await appClient(caller)).readResource({ uri: goalUri })).contents[0].text).toContain('Get it out');

    await press(app, 'Work');
    await app.getByLabel('What should be done?').fill('Tag the release');
    await app.getByLabel('Goal').selectOption({ label: 'Release' });
    lose.push('submit_workbench_work', 'confirm_workbench_delivery');
    await press(app, 'Submit');
    for (const tool of [...lose]) {
      await shows(app, `The answer to ${tool}`);
      await press(app, 'Try again');
    }
    await app.getByRole('button', { name: 'Submit' }).waitFor();
    const { tasks } = await caller.ok('list_agent_tasks');
    expect([tasks.length, heard.message.length]).toEqual([1, 1]);
    expect((await caller.ok('get_goal', { goal_id: goal.summary.goal_id })).goal.correlations).toEqual([
      { kind: 'agent_task', id: tasks[0].task_id },
    ]);
    const [attempt_ref] = heard.message[0].content[0].text.match(/~ta\d+/);
    await caller.ok('complete_agent_task_attempt', {
      attempt_ref,
      outcome: 'succeeded',
      completion_key: 'k',
      terminal_result: 'Tagged v1',
    });
    await shows(app, 'In a chat · Tagged v1');
    expect(page.problems).toEqual([]);
    await page.close();
  });

  test('in a host that takes no messages or context, the Workbench offers only providers; and it can be renamed', async () => {
    const { app, page } = await openApp(caller, 'open_webcodex_workbench', { project }, { capabilities: {} });
    await press(app, 'Files');
    await shows(app, 'package.json');
    expect(await app.getByText('Add to chat').count()).toBe(0);
    await press(app, 'Work');
    expect(await app.getByLabel('Run it in').getByRole('option').allInnerTexts()).toEqual(['Scribe']);
    await app.getByLabel('What should be done?').fill('Tidy up');
    await press(app, 'Submit');
    await eventually(() => expect(readFileSync(join(dir, 'received'), 'utf8')).toBe('Tidy up'));
    for (const [typed, shown] of [
      ['My bench', 'My bench'],
      ['', 'Example Works'],
    ]) {
      await press(app, 'Rename');
      await app.getByLabel('Your name for this server').fill(typed);
      await press(app, 'Save');
      await shows(app, shown);
    }
    await page.close();
  });
});
