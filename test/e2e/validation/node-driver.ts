import { execFile } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { node } from '../../../apps/runner/src/validation/adapters/node.js';
import { folder } from '../../support/folders.js';
import { ListedSource } from '../../support/listed-source.js';
import { PATH, REPOSITORY, TOOLCHAINS } from './workbench.js';

export const OURS = join(REPOSITORY, 'node_modules');
export const EXTRAS = join(TOOLCHAINS, 'npm', 'node_modules');
const DRIVER = join(REPOSITORY, 'dist/bundle/driver/main.js');

interface Options {
  action?: string;
  filter?: string;
  targets?: string[];
  env?: Record<string, string>;
  /** Added to the step. */
  step?: object;
}

/** A Node package on which the driver runs the adapter's step directly, which is quicker than through a server. */
export function nodePackage(files: Record<string, string>, nodeModules?: string) {
  const root = folder(files);
  if (nodeModules) symlinkSync(nodeModules, join(root, 'node_modules'));

  async function run({ action = 'test', filter, targets = [], env, step }: Options = {}) {
    const place = { source: new ListedSource(files), dir: '.' };
    const invocation = await node.invocation({ ...place, root, targets, siblings: [], request: { action, filter } });
    const steps = [{ ...invocation, check: { action, adapter: 'node', dir: '.' }, cwd: root, ...step }];
    const scratch = folder({ 'plan.json': JSON.stringify({ root, steps, requireTests: true }) });
    const { NODE_ENV, JEST_WORKER_ID, NODE_EXTRA_CA_CERTS, ...inherited } = process.env;
    const log = await new Promise<string>((resolve) =>
      execFile(process.execPath, [DRIVER, scratch], { env: { ...inherited, PATH, ...env } }, (_, stdout, stderr) =>
        resolve(stdout + stderr),
      ),
    );
    const read = (name: string) => JSON.parse(readFileSync(join(scratch, name), 'utf8'));
    const [report, [details]] = [read('report.json'), read('details.json')];
    const named = details?.tests.map(({ path, name, outcome }) => `${outcome} ${path}: ${name}`).sort();
    const signature = (name: string) => details.tests.find((test) => test.name === name).signature;
    return { ...report, ...report.steps[0], ...details, named, signature, log, scratch };
  }
  return { root, run };
}
