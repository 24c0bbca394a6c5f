// Search beside bare ripgrep, and opening a session and a command beside `git status`, on 50,000 files.
import { rgPath } from '@vscode/ripgrep';
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { client, compare, folder, start } from './product.mjs';

const FILES = 50_000;
const ROUNDS = 15;
/** Until a file's timestamps are this old, Git reads it again each time. */
const SETTLE_MS = 2100;

async function largeRepository() {
  const root = folder();
  const body = Array.from({ length: 60 }, (_, at) => `export const value${at} = compute(${at}, 'common');\n`).join('');
  for (let at = 0; at < FILES; at++) {
    const dir = join(root, `p${at % 50}`, `m${at % 2000}`);
    mkdirSync(dir, { recursive: true });
    const marks = [at % 5003 === 0 && 'rareWord', at % 907 === 0 && 'scatteredWord'].filter(Boolean).join('\n');
    writeFileSync(join(dir, `f${at}.${at % 10 === 0 ? 'md' : 'ts'}`), body + marks);
  }
  await sleep(SETTLE_MS);
  const identity = ['-c', 'user.name=Benchmark', '-c', 'user.email=bench@farhand.invalid', '-c', 'gc.auto=0'];
  for (const command of ['init --quiet', 'add --all', 'commit --quiet --message Add'])
    execFileSync('git', [...identity, ...command.split(' ')], { cwd: root });
  return root;
}

export default async function* largeProject() {
  const root = await largeRepository();
  const share = await start(['share', root, '--port', '0', '--data', folder()]);
  const send = client(share.url, share.token);
  const call = async (tool, params) => {
    const { success, output, error } = await send(tool, { project: share.project, ...params });
    assert.ok(success, error);
    return output;
  };
  const bare = (program, args) => () =>
    new Promise((done) => execFile(program, args, { cwd: root, maxBuffer: 2 ** 30 }, done));

  for (const [name, query, flags] of [
    ['no match', { pattern: 'absentWord' }, ['-n']],
    ['10 matches', { pattern: 'rareWord' }, ['-n']],
    ['the first 50 of 56', { pattern: 'scatteredWord' }, ['-n']],
    ['the first 5 of 50,000', { pattern: 'value7 ', limit: 5 }, ['-n']],
    ['counting, every file matches', { pattern: 'common', result_mode: 'count' }, ['-c']],
    ['a glob', { pattern: 'rareWord', include_globs: ['*.md'] }, ['-n', '-g', '*.md']],
    ['a glob and no match', { pattern: 'absent', include_globs: ['*.md'] }, ['-n', '-g', '*.md']],
  ]) {
    const farhand = () => call('search_project_text', query);
    const times = await compare({ farhand, beside: bare(rgPath, [...flags, query.pattern, '.']) }, ROUNDS);
    yield { work: `Search, ${name}, ms`, ...times, most: 1.2 * times.beside + 5 };
  }

  let session_id;
  const opening = {
    farhand: async () => (session_id = (await call('work_on_project', { instruction: 'Measure' })).session_ref),
    // It waits for the opening snapshot, which would otherwise slow `git status` too.
    closing: () => call('close_session', { session_id, project: undefined }),
    beside: bare('git', ['status']),
  };
  const { farhand, beside } = await compare(opening, ROUNDS);
  yield { work: 'work_on_project in 50,000 files, ms', farhand, beside, most: 1.5 * beside + 20 };

  await opening.farhand();
  const command = () => call('run_shell', { session_id, command: 'true' });
  // The first waits for undo's copy of the project.
  while ((await command()).exit_code !== 0);
  const times = await compare({ farhand: command, beside: opening.beside }, ROUNDS);
  yield { work: 'A confined, reversible true in 50,000 files, ms', ...times, most: 3 * times.beside };
  await share.kill('SIGTERM');
}
