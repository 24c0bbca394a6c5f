import { beforeAll, describe, expect, test } from '@jest/globals';
import { spawnSync } from 'node:child_process';
import { existsSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';
import { commitAll, git, repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';

export const REPOSITORY = fileURLToPath(new URL('../../..', import.meta.url));
export const TOOLCHAINS = join(REPOSITORY, '.toolchains');
/** The last entry holds no program. It shows the sandbox every toolchain, also where the clone lies in a home or in /tmp. */
export const PATH = [join(TOOLCHAINS, 'bin'), process.env.PATH, TOOLCHAINS].join(delimiter);

type Files = Record<string, string>;

/** A suite that needs these commands to work. Without one it is skipped, or under CI it fails. */
export function needing(probes: string[], name: string, suite: () => void) {
  const env = { ...process.env, PATH, COREPACK_ENABLE_NETWORK: '0', RUSTUP_AUTO_INSTALL: '0' };
  const lacking = probes.find((probe) => spawnSync('sh', ['-c', probe], { env, cwd: REPOSITORY }).status !== 0);
  if (!lacking) return describe(name, suite);
  const reason = `"${lacking}" does not work here. Run .ci/toolchains.`;
  if (process.env.CI) return test(name, () => Promise.reject(new Error(reason)));
  process.stderr.write(`Skipping ${name}: ${reason}\n`);
  return describe.skip(name, suite);
}

/** The result of a check, however long it takes. */
export async function finished(caller: Caller, args: object, tool = 'project_validate') {
  let result = await caller.call(tool, { ...args });
  while (result.output.execution_state === 'pending') {
    result = await caller.call(result.output.continuation.tool, result.output.continuation.arguments);
  }
  return { ...result.output, success: result.success, error: result.error, raw: result.raw };
}

/** Starts a check, and gives its job before the call's `answer`. A short budget would also cut the planning short. */
export async function begun(caller: Caller, args: object, status = 'running') {
  const listed = async (filter = {}) => (await caller.ok('list_jobs', filter)).jobs.map(({ job_id }) => job_id);
  const earlier = await listed();
  const answer = caller.call('project_validate', { ...args });
  return eventually(async () => {
    const job_id = (await listed({ status })).find((id) => !earlier.includes(id));
    expect(job_id).toBeDefined();
    return { job_id, answer };
  });
}

/** One running product for a suite, in which each small project gets a folder. */
export function workbench(path = PATH) {
  let root: string;
  let caller: Caller;
  let made = 0;
  beforeAll(async () => {
    root = repository();
    // Builds between two calls can take as long as the server keeps an idle connection, which may then close under one.
    caller = (await share(root, { env: { PATH: path } })).inProject.withHeaders({ connection: 'close' });
  });

  return (files: Files, nodeModules?: string) => {
    const name = `p${++made}`;
    const dir = join(root, name);
    writeFiles(dir, files);
    if (nodeModules && existsSync(nodeModules)) symlinkSync(nodeModules, join(dir, 'node_modules'));
    commitAll(root);
    const call = (args: object, tool?: string) => finished(caller, { cwd: name, ...args }, tool);
    return {
      name,
      dir,
      call,
      caller,
      /** Every check is also held to leaving the folder as it was, and to showing none of this machine's paths. */
      async validate(action: string, args: object = {}, tool?: string) {
        const result = await call({ ...(!tool && { action }), ...args }, tool);
        expect(git(root, 'status', '--porcelain')).toBe('');
        expect(result.source_unproven).toBeUndefined();
        expect(result.raw).not.toContain(root);
        return result;
      },
    };
  };
}

export function manifest(scripts: Record<string, string>, rest: object = {}) {
  return JSON.stringify({ name: 'sample', version: '1.0.0', scripts, ...rest });
}
