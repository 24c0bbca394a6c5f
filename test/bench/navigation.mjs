// TypeScript navigation on 2,000 files, and what it adds to an edit. Needs .ci/toolchains.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { client, compare, folder, start } from './product.mjs';

const FILES = 2000;
const USERS = 50;
const ROUNDS = 21;

const root = folder();
writeFileSync(join(root, 'tsconfig.json'), '{"compilerOptions":{"strict":true,"types":[]}}');
writeFileSync(join(root, 'cart.ts'), 'export const total = (net: number) => net + 0;\n');
const body = Array.from({ length: 30 }, (_, at) => `export const value${at} = (n: number) => n * ${at};\n`).join('');
for (let at = 0; at < FILES; at++) {
  const dir = join(root, `m${at % 200}`);
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, `f${at}.ts`), body + (at < USERS ? "import { total } from '../cart';\ntotal(1);\n" : ''));
}
execFileSync('git', ['init', '--quiet'], { cwd: root });

const PATH = [fileURLToPath(new URL('../../.toolchains/bin', import.meta.url)), process.env.PATH].join(delimiter);
const { url, token, project, kill } = await start(['share', root, '--port', '0', '--data', folder()], { PATH });
const call = client(url, token);
const product = (tool, params) => async () => {
  const { success, error } = await call(tool, { project, ...params });
  assert.ok(success, error);
};
let tax = 0;
const edit = () =>
  product('edit_project_files', {
    changes: [{ path: 'cart.ts', edits: [{ old_text: `+ ${tax};`, new_text: `+ ${++tax};` }] }],
  })();
const at = { path: 'cart.ts', line: 1, column: 14 };

const figures = {
  ...(await compare({ 'edit, no server': edit }, ROUNDS)),
  ...(await compare({ 'first find_references': product('find_references', at) }, 1)),
  ...(await compare({ hover: product('hover', at), find_references: product('find_references', at) }, ROUNDS)),
  ...(await compare({ 'edit, warm server': edit }, ROUNDS)),
};
for (const [name, ms] of Object.entries(figures)) console.log(`${name}: ${ms.toFixed(0)} ms`);
await kill('SIGTERM');
process.exit();
