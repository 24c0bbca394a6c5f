// Search through the whole product against bare ripgrep, on 50,000 files.
import { rgPath } from '@vscode/ripgrep';
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { client, compare, folder, start } from './product.mjs';

const FILES = 50_000;
const ROUNDS = 9;

const root = folder();
const body = Array.from({ length: 60 }, (_, at) => `export const value${at} = compute(${at}, 'common');\n`).join('');
for (let at = 0; at < FILES; at++) {
  const dir = join(root, `p${at % 50}`, `m${at % 2000}`);
  mkdirSync(dir, { recursive: true });
  const marks = [at % 5003 === 0 && 'rareWord', at % 907 === 0 && 'scatteredWord'].filter(Boolean).join('\n');
  writeFileSync(join(dir, `f${at}.${at % 10 === 0 ? 'md' : 'ts'}`), body + marks);
}
execFileSync('git', ['init', '--quiet'], { cwd: root });

const { url, token, project } = await start(['share', root, '--port', '0', '--data', folder()]);
const call = client(url, token);
const product = (tool, params) => async () => assert.ok((await call(tool, { project, ...params })).success);
const search = (query) => product('search_project_text', query);
const bare =
  (...args) =>
  () =>
    new Promise((done) => execFile(rgPath, [...args, '.'], { cwd: root, maxBuffer: 2 ** 30 }, done));

const cases = {
  'no match': [search({ pattern: 'absentWord' }), bare('-n', 'absentWord')],
  '10 matches': [search({ pattern: 'rareWord' }), bare('-n', 'rareWord')],
  '56 scattered matches, limit 50': [search({ pattern: 'scatteredWord' }), bare('-n', 'scatteredWord')],
  'every file matches, limit 5': [search({ pattern: 'value7 ', limit: 5 }), bare('-n', 'value7 ')],
  'count, every file matches': [search({ pattern: 'common', result_mode: 'count' }), bare('-c', 'common')],
  'one glob': [search({ pattern: 'rareWord', include_globs: ['*.md'] }), bare('-n', '-g', '*.md', 'rareWord')],
  'one glob, no match': [search({ pattern: 'absent', include_globs: ['*.md'] }), bare('-n', '-g', '*.md', 'absent')],
  overview: [product('project_overview'), bare('--files')],
};
for (const [name, [farhand, ripgrep]] of Object.entries(cases)) {
  const ms = await compare({ farhand, ripgrep }, ROUNDS);
  const ratio = (ms.farhand / ms.ripgrep).toFixed(2);
  console.log(`${name}: ${ms.farhand.toFixed(0)} ms, ripgrep ${ms.ripgrep.toFixed(0)} ms (${ratio}x)`);
}
process.exit();
