import { beforeAll, describe, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';

let dir, product, caller, inProject;

beforeAll(async () => {
  dir = repository({ 'a.txt': 'say "one"\n\ttwo\n' });
  product = await share(dir);
  ({ caller, inProject } = product);
});

const listed = async (query = '') => (await caller.rpc('tools/list', {}, { query })).body.result.tools;
const readA = { items: [{ path: 'a.txt' }] };

describe('the catalogue', () => {
  test('every tool is described in a way that each host accepts', async () => {
    const arraysWithoutItems = (schema) =>
      typeof schema === 'object' &&
      schema !== null &&
      ((schema.type === 'array' && !schema.items) || Object.values(schema).some(arraysWithoutItems));
    for (const { name, description, inputSchema, annotations } of await listed('?tools=all')) {
      expect({
        name,
        shortName: `farhand_${name}`.length <= 60,
        shortDescription: description.length <= 300,
        flat: inputSchema.type === 'object' && !inputSchema.anyOf && !inputSchema.oneOf && !inputSchema.allOf,
        arraysWithoutItems: arraysWithoutItems(inputSchema),
        hints: Object.keys(annotations),
      }).toEqual({
        name,
        shortName: true,
        shortDescription: true,
        flat: true,
        arraysWithoutItems: false,
        hints: ['readOnlyHint', 'destructiveHint', 'openWorldHint'],
      });
    }
  });

  test('?tools= picks a set, and an unknown set is refused', async () => {
    const [usual, readonly, all] = await Promise.all(['', '?tools=readonly', '?tools=all'].map(listed));
    expect(all.length).toBeGreaterThan(usual.length);
    expect(readonly.map(({ name }) => name)).toContain('read_files');
    expect(readonly.filter(({ annotations }) => !annotations.readOnlyHint)).toEqual([]);
    expect((await caller.rpc('tools/list', {}, { query: '?tools=some' })).status).toBe(400);
  });

  test('the manifest describes any exact name, with the arguments that the list leaves out', async () => {
    const brief = (await listed()).find(({ name }) => name === 'work_on_project').inputSchema;
    const { input_schema } = await caller.ok('read_tool_manifest', { tool_name: 'work_on_project' });
    expect(brief.properties).not.toHaveProperty('base_ref');
    expect(Object.keys(input_schema.properties)).toEqual(expect.arrayContaining(['base_ref', '_wc']));
    expect(await caller.ok('tool_manifest', { tool_name: 'list_runners' })).toMatchObject({
      name: 'list_agents',
      route: { primary: 'call_runtime_tool' },
    });
  });

  test('the manifest names tools by category, and finds them by words', async () => {
    expect((await caller.ok('read_tool_manifest')).categories.projects).toContain('register_project');
    const { tools } = await caller.ok('read_tool_manifest', { query: 'Worktree delete' });
    expect(tools.map(({ name }) => name)).toEqual(['remove_worktree']);
  });
});

describe('profiles', () => {
  const read = async (options) =>
    (await caller.rpc('tools/call', { name: 'read_files', arguments: { project: product.project, ...readA } }, options))
      .body.result;

  test('direct, the default, is raw text alone', async () => {
    const { content, structuredContent } = await read({ profile: '' });
    expect(structuredContent).toBeUndefined();
    expect(content[0].text).toContain('\nsay "one"\n\ttwo\n');
  });

  test('host_code_mode is data with one word of text, and the header wins over the query', async () => {
    expect(await read({ profile: '', query: '?profile=host_code_mode' })).toMatchObject({
      content: [{ type: 'text', text: 'ok' }],
      structuredContent: { success: true },
    });
    expect((await read({ profile: 'direct', query: '?profile=host_code_mode' })).structuredContent).toBeUndefined();
  });

  test('a failure carries its cause in the text, and is an error except for the host that would drop its data', async () => {
    const fail = async (_meta) =>
      (await caller.rpc('tools/call', { name: 'git_status', arguments: { project: 'absent' }, _meta })).body.result;
    expect(await fail({})).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('list_projects') }],
    });
    expect(
      (await fail({ 'io.modelcontextprotocol/clientInfo': { name: 'openai-mcp', version: '1' } })).isError,
    ).toBeUndefined();
  });
});

describe('arguments', () => {
  test('a misspelt tool gets the nearest name', async () => {
    expect(await caller.fails('list_project')).toMatchObject({
      error_kind: 'unknown_tool',
      error: expect.stringContaining('list_projects'),
    });
  });

  test('a wrong argument is named, with what the tool takes', async () => {
    expect((await inProject.fails('read_files', { items: [{}] })).error).toContain('items[0].path: required');
    expect((await caller.fails('list_projects', { serach: 'x' })).error).toMatch(/"serach".*list_projects takes query/);
    expect((await caller.fails('list_projects', { _wc: { recrod: 'x' } })).error).toContain('_wc');
    expect((await caller.fails('run_shell', { command: 'true' })).error).toContain('needs session_id or project');
  });

  test('null is the same as absent, and an oversized limit is lowered', async () => {
    expect((await caller.ok('list_projects', { query: null, limit: 1e6 })).count).toBe(1);
    const filledIn = {
      items: [{ path: 'a.txt', start_line: null, limit: null }],
      _wc: { record: null, context: null },
    };
    expect(await inProject.ok('read_files', filledIn)).toEqual(await inProject.ok('read_files', readA));
    expect((await inProject.fails('read_files', { items: [{ path: null }] })).error).toContain(
      'items[0].path: required',
    );
  });

  test("call_runtime_tool returns the inner tool's result as it is, and does not nest", async () => {
    for (const args of [
      { project: product.project, ...readA },
      { project: 'absent', ...readA },
    ]) {
      expect((await caller.call('call_runtime_tool', { tool: 'read_files', arguments: args })).raw).toBe(
        (await caller.call('read_files', args)).raw,
      );
    }
    const nested = { tool: 'call_runtime_tool', arguments: { tool: 'list_projects' } };
    expect((await caller.fails('call_runtime_tool', nested)).error).toContain('cannot call itself');
  });
});

describe('idempotency_key', () => {
  const grow = (path, idempotency_key, new_text = 'x+') => ({
    idempotency_key,
    changes: [{ path, edits: [{ old_text: 'x', new_text }] }],
  });
  const text = (path) => readFileSync(join(dir, path), 'utf8');

  test('repeats, even overlapping or through the gateway, have one effect', async () => {
    writeFiles(dir, { 'once.txt': 'x' });
    const answers = await Promise.all(
      [1, 2, 3].map(() => inProject.ok('edit_project_files', grow('once.txt', 'first'))),
    );
    const { idempotency_key, ...inner } = grow('once.txt', 'first');
    answers.push(
      await caller.ok('call_runtime_tool', {
        idempotency_key,
        tool: 'edit_project_files',
        arguments: { project: product.project, ...inner },
      }),
    );
    expect(text('once.txt')).toBe('x+');
    expect(answers.filter(({ replayed }) => replayed)).toHaveLength(3);
  });

  test('the same key for another call is a conflict', async () => {
    writeFiles(dir, { 'conflict.txt': 'x' });
    await inProject.ok('edit_project_files', grow('conflict.txt', 'second'));
    expect((await inProject.fails('edit_project_files', grow('conflict.txt', 'second', 'y'))).error_kind).toBe(
      'idempotency_conflict',
    );
    expect(text('conflict.txt')).toBe('x+');
  });

  test('a failure that changed nothing leaves the key free', async () => {
    await inProject.fails('edit_project_files', grow('late.txt', 'third'));
    writeFiles(dir, { 'late.txt': 'x' });
    await inProject.ok('edit_project_files', grow('late.txt', 'third'));
    expect(text('late.txt')).toBe('x+');
  });
});
