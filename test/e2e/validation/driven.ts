import { spawnSync } from 'node:child_process';
import { readFileSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { join, relative } from 'node:path';
import { PackageGraph } from '../../../apps/runner/src/validation/package-graph.js';
import { Packages } from '../../../apps/runner/src/validation/packages.js';
import { choosePackages } from '../../../apps/runner/src/validation/selection.js';
import { Source } from '../../../apps/runner/src/validation/source.js';
import { folder, writeFiles } from '../../support/folders.js';
import { PATH, REPOSITORY } from './workbench.js';

const DRIVER = join(REPOSITORY, 'dist/bundle/driver/main.js');

class OnDisk extends Source {
  constructor(private readonly root: string) {
    super();
  }
  protected async bytes(path: string) {
    const file = join(this.root, path);
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;
  }
  protected async list() {
    return readdirSync(this.root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.root, join(entry.parentPath, entry.name)))
      .filter((path) => !/(^|\/)(\.|target\/)/.test(path));
  }
}

interface Options {
  action?: 'test' | 'check' | 'lint';
  cwd?: string;
  filter?: string;
  env?: Record<string, string>;
  /** What to put in the planned step, such as `measure`. */
  step?: object;
}

/** Runs the driver on the step that the folder's adapter plans, with no server and no sandbox. */
export async function drive(root: string, { action = 'test', cwd = '.', filter, ...options }: Options = {}) {
  const packages = new Packages(new OnDisk(root));
  const request = { action, cwd, filter, requireTests: true };
  const [chosen] = await choosePackages(packages, request, action);
  const siblings = (await PackageGraph.of(chosen.source)).dependenciesOf(chosen);
  const invocation = await chosen.adapter.invocation({ ...chosen, root, request, siblings });
  const check = { action, adapter: chosen.adapter.name, dir: chosen.dir };
  return driveStep(root, { ...invocation, check, cwd: join(root, chosen.dir), ...options.step }, options.env);
}

export function driveDeclared(root: string, command: string, step = {}, env = {}) {
  const check = { action: 'test', dir: '.' };
  const own = { argv: ['sh', '-c', command], env: { FARHAND_JUNIT: '{reports}/junit.xml' }, format: 'declared' };
  return driveStep(root, { check, command, cwd: root, ...own, ...step }, env);
}

function driveStep(root: string, step: object, env = {}) {
  const scratch = folder({ 'plan.json': JSON.stringify({ root, steps: [step], requireTests: false }) });
  const { stdout, stderr } = spawnSync(process.execPath, [DRIVER, scratch], {
    env: { ...process.env, PATH, ...env },
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  if (stderr.includes(DRIVER)) throw new Error(stderr);
  const read = (name: string) => JSON.parse(readFileSync(join(scratch, name), 'utf8'));
  const { steps, diagnostics, failedTests, excerpt } = read('report.json');
  const details = read('details.json')[0] ?? { tests: [] };
  /** Each test's outcome, by its path and name. */
  const named = Object.fromEntries(
    details.tests.map(({ path, name, outcome }) => [`${path ?? ''} ${name}`.trim(), outcome]),
  );
  const signatures = details.tests.flatMap(({ signature }) => signature ?? []);
  return { ...steps[0], diagnostics, failedTests, excerpt, details, named, signatures, log: stdout + stderr };
}

/** Writes files and gives them the times that they had, as `cp -p` from a backup does. */
export function writeKeepingTimes(root: string, files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    const { atime, mtime } = statSync(join(root, path));
    writeFiles(root, { [path]: text });
    utimesSync(join(root, path), atime, mtime);
  }
}
