import { ToolRegistry } from '@farhand/tooling';
import { beforeAll, expect, test } from '@jest/globals';
import { Logger } from '@nestjs/common';
import fc from 'fast-check';
import { ServerSettings } from '../../../apps/server/src/settings/server-settings.js';
import { createServer } from '../../../apps/server/src/start-server.js';
import { folder, repository } from '../../support/folders.js';
import { share } from '../../support/product.js';
import { sampleArguments } from '../../support/sample-arguments.js';

// The cases come from the server itself, so a new tool is tried from the moment it exists.
Logger.overrideLogger(['error']);
const app = await createServer({ settings: new ServerSettings(), dataDir: folder() });
const registry = app.get(ToolRegistry);
const tools = [
  ...registry.all().map((tool) => [tool.spec.name, '/mcp', tool] as const),
  ...registry.all('workflows').map((tool) => [tool.spec.name, '/mcp/workflows', tool] as const),
];
await app.close();

const SEED = Number(process.env.FUZZ_SEED ?? 7);
const RUNS = Number(process.env.FUZZ_RUNS ?? 8);

/** None is an address or an absolute path, so whatever a call does stays in the project. */
const TEXTS = [
  ...[
    '',
    ' ',
    '.',
    'a.txt',
    'a.txt/b',
    'src',
    'src/',
    'HEAD',
    '-',
    '--help',
    '*',
    '(',
    '[a-',
    '\\',
    '%',
    '%zz',
    "'",
    '{a}',
  ],
  ...[
    '\0',
    'a\0b',
    '\n',
    'a\r\nb',
    '\ud800',
    '\ufeffa',
    'e\u0301',
    '😀',
    '__proto__',
    'constructor',
    '0',
    '-1',
    '1e99',
  ],
  ...[
    'a'.repeat(300),
    'é'.repeat(3000),
    '@@ -1 +1 @@\n',
    '*** Begin Patch\n*** End Patch',
    '--- a/a.txt\n+++ b/a.txt\n',
  ],
];
const text = fc.constantFrom(...TEXTS);

/** Mostly values that the schema allows, since those are the ones that reach a handler. */
function valueFor(shape): fc.Arbitrary<unknown> {
  const choices = shape.anyOf ?? shape.oneOf;
  if (choices) return fc.oneof(...choices.map(valueFor));
  if (shape.const !== undefined || shape.enum) return fc.constantFrom(...(shape.enum ?? [shape.const]));
  if (shape.type === 'boolean') return fc.boolean();
  if (shape.type === 'integer' || shape.type === 'number')
    return fc.constantFrom(shape.minimum ?? -1, 1, 2, shape.maximum ?? Number.MAX_SAFE_INTEGER);
  if (shape.type === 'array') return fc.array(valueFor(shape.items), { maxLength: 3 });
  if (shape.type !== 'object') return text;
  if (!shape.properties) return fc.dictionary(text, fc.oneof(text, fc.constantFrom(null, 1, [], {})), { maxKeys: 2 });
  const fields = Object.entries(shape.properties).map(([name, inner]) => [name, valueFor(inner)]);
  return fc.record(Object.fromEntries(fields), { requiredKeys: shape.required ?? [] });
}

let product: Awaited<ReturnType<typeof share>>;
beforeAll(async () => {
  const dir = repository({ 'a.txt': 'a\nb\n', 'src/b.md': '# B\n' });
  product = await share(dir, { flags: ['--no-commands'], env: { FARHAND_MCP_HOST_BUDGET_SECS: '6' } });
});

test.each(tools)('%s at %s meets odd arguments with a result or a named error', async (name, path, tool) => {
  const { project } = product;
  const caller = product.caller.at(path);
  const { session_id } = await product.caller.ok('work_on_project', { project, instruction: 'Try odd arguments' });
  const run = path !== '/mcp' && (await caller.ok('start_session', { workflow_id: 'review-change', session_id }));
  const ids = {
    project,
    session_id,
    job_id: 'none',
    client_id: project.split(':')[1],
    ...(run && { session_index: run.session_index }),
  };
  const fields = Object.entries(tool.inputSchema('full').properties ?? {});
  const change =
    fields.length > 0
      ? fc.oneof(...fields.map(([field, shape]) => valueFor(shape).map((value) => [field, value])))
      : fc.constant(['a', 1]);
  const attempts = fc.tuple(
    fc.constantFrom(...sampleArguments(tool, ids, project)),
    fc.array(change, { minLength: 1, maxLength: 2 }),
  );

  const crashes = [];
  for (const [valid, changes] of fc.sample(attempts, { seed: SEED, numRuns: RUNS })) {
    const args = { ...valid, ...Object.fromEntries(changes) };
    const { status, raw } = await caller.rpc('tools/call', { name, arguments: args });
    if (status >= 500 || /internal_error|"code":-32603/.test(raw)) crashes.push(JSON.stringify(args).slice(0, 300));
  }
  expect(crashes).toEqual([]);
});
