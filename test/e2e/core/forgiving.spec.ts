import { beforeAll, expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, repository, writeFiles } from '../../support/folders.js';
import { share, startRunner, startServer } from '../../support/product.js';

const TEXT = 'one\ntwo\nthree\n';
let dir, site, work;
const onDisk = () => readFileSync(join(dir, 'src/a.txt'), 'utf8');

beforeAll(async () => {
  dir = repository({ 'src/a.txt': TEXT });
  site = await share(dir);
  work = await site.session();
});

test.each([
  () => ({ items: '[{"path":"src/a.txt","start_line":"2","limit":1}]' }),
  () => ({ items: { path: `${dir}/src/a.txt`, start_line: 2, end_line: 2, expected_read_revision: '' } }),
  () => ({ file_path: `file://${dir}/src/a.txt`, offset: 2, limit: 1, withLineNumbers: 'False' }),
  () => ({ path: 'src/a.txt', offset: 2, end_line: 2 }),
  () => ({ files: [{ filePath: 'src/a.txt', startLine: 2, limit: 1, line_offset: null }], explanation: 'To look' }),
])('a read is understood: %#', async (args) => {
  expect((await work.ok('read_files', args())).items[0].output.text).toBe('two\n');
});

test.each([
  [
    'edit_project_files',
    () => ({ file_path: `${dir}/src/a.txt`, old_string: 'two', new_string: '', replace_all: false }),
  ],
  ['edit_project_files', () => ({ path: 'src/a.txt', edits: '[{"oldText":"two","newText":""}]' })],
  [
    'edit_project_files',
    () => ({
      changes: [
        {
          kind: '',
          path: 'src/a.txt',
          content: '',
          to_path: '',
          edits: [{ old_text: 'two', new_text: '', occurrence: 0 }],
        },
      ],
    }),
  ],
  [
    'apply_patch',
    () => ({ input: `*** Begin Patch\n*** Update File: ${dir}/src/a.txt\n@@\n-two\n+\n*** End Patch\n` }),
  ],
  ['apply_unified_diff', () => ({ patch: `--- ${dir}/src/a.txt\n+++ ${dir}/src/a.txt\n@@ -2 +2 @@\n-two\n+\n` })],
  [
    'run_shell',
    () => ({
      cmd: 'sed -i s/two// a.txt',
      workdir: `${dir}/src`,
      timeout: 120_000,
      description: 'Edit',
      idempotency_key: '',
    }),
  ],
])('%s is understood: %#', async (tool, args) => {
  writeFiles(dir, { 'src/a.txt': TEXT });
  await work.ok(tool, args());
  expect(onDisk()).toBe('one\n\nthree\n');
});

test('a call inside the gateway is understood too', async () => {
  const args = JSON.stringify({ ...work.defaults, query: 'THREE', '-i': 'true', glob: '*.{txt,md}' });
  expect(JSON.stringify(await site.caller.ok('call_runtime_tool', { name: 'search_project_texts', args }))).toContain(
    'three',
  );
});

test.each([
  ['run_process', { executable: 'ls', args: '-l -a' }],
  ['edit_project_files', { path: 'b.json', content: { a: 1 } }],
  ['read_files', { items: [{ path: 'src/a.txt', file_path: 'other.txt' }] }],
  ['undo_session_changes', { paths: [] }],
  ['undo_session_changes', { paths: '' }],
  ['undo_session_changes', { job_id: '' }],
  ['run_job', { command: 'true', timeout: 7200 }],
  ['edit_project_files', { path: 'src/a.txt', old_text: 'one', new_text: 2.0 }],
  ['edit_project_files', { changes: [{ path: 'src/a.txt', kind: '', content: '', edits: [], to_path: '' }] }],
])('%s %j is ambiguous, and is refused', async (tool, args) => {
  expect((await work.fails(tool, args)).error_kind).toBe('invalid_arguments');
});

test('a refusal gives the call that would work', async () => {
  const { suggested_call } = await work.fails('run_shell', { cmd: 'echo hi', timeout: 2000 });
  expect(suggested_call.arguments).toEqual({ ...work.defaults, command: 'echo hi' });
  expect((await work.fails('Bash', { command: 'ls' })).error).toContain('run_shell');
});

test.each([
  ['run_shell', { command: 'rm -rf *', folder: 'src' }],
  ['undo_session_changes', { only: 'a.txt' }],
  ['apply_unified_diff', { diff: '--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n', pretend: true }],
])('%s %j is not suggested without what limits it', async (tool, args) => {
  expect((await work.fails(tool, args)).suggested_call?.tool).not.toBe(tool);
});

test('an absolute path reaches nothing that a relative one would not', async () => {
  const paths = [
    `${folder({ 'b.txt': 'b' })}/b.txt`,
    `${dir}-other/a`,
    `${dir}/../a`,
    `${dir}/.git/config`,
    `${dir}/.env`,
  ];
  expect((await work.ok('read_files', { items: paths })).items.map(({ reason_code }) => reason_code)).toEqual([
    ...Array<string>(3).fill('invalid_path'),
    ...Array<string>(2).fill('sensitive_path'),
  ]);
});

test('the only project need not be named to open it or read it, but must be to change it', async () => {
  expect((await site.caller.ok('work_on_project', { instruction: 'Look' })).session_ref).toMatch(/^~s/);
  expect((await site.caller.ok('read_files', { path: 'src/a.txt' })).items[0].output.text).toContain('one');
  expect((await site.caller.fails('run_shell', { command: 'true' })).error).toContain('needs session_id');
});

test('results fit what a host is known to keep of them', async () => {
  const command = 'seq 20000; seq 20000 >&2';
  expect((await work.text('run_shell', { command: `${command}; exit 1` })).length).toBeLessThan(10_000);
  const post = (body: object, headers = {}) =>
    fetch(`${site.url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${site.token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, ...body }),
    });
  const greeting = await post({
    method: 'initialize',
    params: {
      protocolVersion: '2025-11-25',
      capabilities: {},
      clientInfo: { name: 'Visual Studio Code', version: '1' },
    },
  });
  const sizeWith = async (headers: object) => {
    const answer = await post(
      {
        method: 'tools/call',
        params: { name: 'run_shell', arguments: { ...work.defaults, command: `(${command}) | tr -d '\\n'` } },
      },
      headers,
    );
    return (await answer.json()).result.content[0].text.length;
  };
  expect([
    (await sizeWith({ 'mcp-session-id': greeting.headers.get('mcp-session-id') })) < 8192,
    (await sizeWith({})) > 8192,
  ]).toEqual([true, true]);
});

test('of several projects one must be named, and the refusal lists them', async () => {
  const server = await startServer();
  const { projects } = await startRunner(server.url, { a: folder(), b: folder() });
  expect((await server.caller.fails('work_on_project', { instruction: 'Look' })).projects).toEqual(projects);
  expect((await server.caller.fails('read_files', { path: 'a' })).error).toContain('needs session_id or project');
});
