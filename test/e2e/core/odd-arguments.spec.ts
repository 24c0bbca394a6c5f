import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { repository } from '../../support/folders.js';
import { oddText, seeded } from '../../support/fuzz.js';
import { share } from '../../support/product.js';
import { sampleArguments } from '../../support/sample-arguments.js';
import { serverSurface } from '../../support/surface.js';

const surface = serverSurface();
const tools = [
  ...surface.tools.map((tool) => [tool.name, '/mcp', tool] as const),
  ...surface.workflowTools.map((tool) => [tool.name, '/mcp/workflows', tool] as const),
];

/** Mostly values that the schema allows, since those are the ones that reach a handler. */
function valueFor(shape): fc.Arbitrary<unknown> {
  const choices = shape.anyOf ?? shape.oneOf;
  if (choices) return fc.oneof(...choices.map(valueFor));
  if (shape.const !== undefined || shape.enum) return fc.constantFrom(...(shape.enum ?? [shape.const]));
  if (shape.type === 'boolean') return fc.boolean();
  if (shape.type === 'integer' || shape.type === 'number')
    return fc.constantFrom(shape.minimum ?? -1, 1, 2, shape.maximum ?? Number.MAX_SAFE_INTEGER);
  if (shape.type === 'array') return fc.array(valueFor(shape.items), { maxLength: 3 });
  if (shape.type !== 'object') return oddText;
  if (!shape.properties)
    return fc.dictionary(oddText, fc.oneof(oddText, fc.constantFrom(null, 1, [], {})), { maxKeys: 2 });
  const fields = Object.entries(shape.properties).map(([name, inner]) => [name, valueFor(inner)]);
  return fc.record(Object.fromEntries(fields), { requiredKeys: shape.required ?? [] });
}

let product: Awaited<ReturnType<typeof share>>;
/** Opening one costs more than a tool's attempts do, so it serves until a tool may have closed or bound it. */
let session: string | undefined;

beforeAll(async () => {
  const dir = repository({ 'a.txt': 'a\nb\n', 'src/b.md': '# B\n' });
  product = await share(dir, { flags: ['--no-commands'], env: { FARHAND_MCP_HOST_BUDGET_SECS: '6' } });
});

test.each([
  ['millions of values', `{"items":[${'{},'.repeat(2_000_000)}{}]}`],
  ['deep nesting', `{"items":${'['.repeat(20_000)}${']'.repeat(20_000)}}`],
])('arguments with %s are refused by that limit', async (_, params) => {
  const response = await fetch(`${product.url}/api/tools/call`, {
    method: 'POST',
    headers: { authorization: `Bearer ${product.token}`, 'content-type': 'application/json' },
    body: `{"tool":"read_files","params":${params}}`,
  });
  expect((await response.json()).error).toContain('over 50000 values, or is nested over 100 deep');
});

test('a NUL in text to be stored is kept by SQLite, and refused by name on PostgreSQL', async () => {
  const { success, output, error } = await (
    await product.session()
  ).call('post_session_message', {
    kind: 'note',
    message: 'a\0b',
  });
  expect([success, output.error_kind, error]).toEqual(
    process.env.TEST_POSTGRES
      ? [false, 'invalid_arguments', expect.stringContaining('NUL')]
      : [true, undefined, undefined],
  );
});

test.each(tools)('%s at %s meets odd arguments with a result or a named error', async (name, path, tool) => {
  const { project } = product;
  const caller = product.caller.at(path);
  const session_id = session ?? (await product.session()).opened.session_id;
  session = path === '/mcp' && tool.effect !== 'record' ? session_id : undefined;
  const run = path !== '/mcp' && (await caller.ok('start_session', { workflow_id: 'review-change', session_id }));
  const ids = {
    project,
    session_id,
    job_id: 'none',
    client_id: project.split(':')[1],
    ...(run && { session_index: run.session_index }),
  };
  const fields = Object.entries(tool.schema.properties ?? {});
  const change =
    fields.length > 0
      ? fc.oneof(...fields.map(([field, shape]) => valueFor(shape).map((value) => [field, value])))
      : fc.constant(['a', 1]);
  const attempts = fc.tuple(
    fc.constantFrom(...sampleArguments(tool, ids, project)),
    fc.array(change, { minLength: 1, maxLength: 2 }),
  );

  const crashes = [];
  const attempt = async ([valid, changes]) => {
    const args = { ...valid, ...Object.fromEntries(changes) };
    const { status, raw } = await caller.rpc('tools/call', { name, arguments: args });
    if (status >= 500 || /internal_error|"code":-32603/.test(raw)) crashes.push(JSON.stringify(args).slice(0, 300));
  };
  const sample = fc.sample(attempts, seeded(8, 7));
  // Some reads wait for as long as they are asked to.
  if (tool.effect === 'read') await Promise.all(sample.map(attempt));
  else for (const each of sample) await attempt(each);
  expect(crashes).toEqual([]);
});
