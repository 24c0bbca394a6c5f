import { beforeAll } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, writeFiles } from '../../support/folders.js';
import { startRunner, startServer } from '../../support/product.js';
import { PATH, REPOSITORY, finished } from './workbench.js';

/** Makes the calls that a finish suggests, as a script may, until there are none. */
export async function settle(work) {
  for (let round = 0; round < 5; round++) {
    const verdict = await work.ok('finish_coding_task', { include_diff: false });
    const calls = (verdict.suggested_next_actions ?? []).filter(
      (call) => call.follow_up_kind === 'mechanically_followable',
    );
    const { state, reason_codes } = verdict.acceptance;
    if (calls.length === 0)
      return { ...verdict, is: [state, ...reason_codes].join(' '), said: (verdict.notes ?? []).join('\n') };
    for (const call of calls) await finished(work, call.arguments, call.tool);
  }
  throw new Error('The suggested calls never end.');
}

/** One server and runner for a suite, on which each repository becomes a project with an open session. */
export function projects({ policy = {}, env = {} } = {}) {
  let server, runner, root;
  let made = 0;
  beforeAll(async () => {
    [server, root] = [await startServer(), folder()];
    runner = await startRunner(
      server.url,
      {},
      {
        policy: { allowed_roots: [root], readable_paths: [realpathSync(join(REPOSITORY, 'node_modules'))], ...policy },
      },
      { PATH, ...env },
    );
  });

  /** `setUp` prepares what Git ignores. */
  return async (files, { setUp = '', nodeModules = '' } = {}) => {
    const id = `p${++made}`;
    const dir = join(root, id);
    writeFiles(dir, { '.gitignore': 'node_modules\nbuild/\ntarget/\n.gradle/\n', ...files });
    git(dir, 'init', '--quiet');
    commitAll(dir);
    if (nodeModules) symlinkSync(realpathSync(nodeModules), join(dir, 'node_modules'));
    if (setUp) execFileSync('sh', ['-c', setUp], { cwd: dir, env: { ...process.env, PATH } });
    await server.caller.ok('register_project', { client_id: 'workstation', id, name: id, path: dir });
    const open = (args = {}) => server.caller.session(`agent:workstation:${id}`, args);
    const work = await open();
    const write = (changes) => writeFiles(dir, changes);
    return { dir, runner, work, open, write, end: (changes = {}) => (write(changes), settle(work)) };
  };
}
