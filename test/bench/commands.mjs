// A confined command that undo can take back, beside a bare spawn in a small repository.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { client, compare, folder, start } from './product.mjs';

const FILES = 500;
const ROUNDS = 201;

function smallRepository() {
  const root = folder();
  const put = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (let at = 0; at < FILES; at++) put(`src/m${at % 25}/f${at}.ts`, `export const value = ${at};\n`);
  put('.gitignore', 'node_modules/\ndata/\n.env\n');
  for (const path of ['node_modules/dep/index.js', 'data/app.db', '.env']) put(path, 'PORT=3000\n');
  const identity = ['-c', 'user.name=Benchmark', '-c', 'user.email=bench@farhand.invalid'];
  for (const command of ['init --quiet', 'add --all', 'commit --quiet --message Add'])
    execFileSync('git', [...identity, ...command.split(' ')], { cwd: root });
  return root;
}

export default async function* commands() {
  const share = await start(['share', smallRepository(), '--port', '0', '--data', folder()]);
  const send = client(share.url, share.token);
  const { output } = await send('work_on_project', { project: share.project, instruction: 'Measure' });
  const tasks = {
    farhand: async () => {
      const ran = await send('run_shell', { session_id: output.session_ref, command: 'true' });
      assert.equal(ran.output.exit_code, 0, ran.error);
    },
    beside: () => once(spawn('bash', ['-c', 'true']), 'close'),
  };
  await compare(tasks, ROUNDS);
  const times = await compare(tasks, ROUNDS);
  yield { work: 'A confined, reversible true in 500 files, ms', ...times, most: times.beside + 60 };
  await share.kill('SIGTERM');
}
