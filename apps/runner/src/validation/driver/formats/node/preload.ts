// These functions are written out as source and run in the project's own Node, so each must stand alone.
import type { Kit, RunSettings, Tool } from './tool.js';

export interface PreloadSettings extends RunSettings {
  /** The option that loads this code, as it appears in NODE_OPTIONS. */
  option: string;
  /** The source of every tool's companions. */
  companions: Record<string, string>;
}

/**
 * Runs first in every Node process of a package script. In the one that is a known tool, it asks for a machine-readable
 * report, however many scripts and wrappers lie between. It then steps aside, so tools that tests start are not counted.
 */
export function preload(require: NodeJS.Require, all: PreloadSettings, tools: Record<string, Tool>): void {
  if (!(require('node:worker_threads') as typeof import('node:worker_threads')).isMainThread) return;
  const { option, companions, ...run } = all;
  const { env, execArgv, argv } = process;
  const entry = argv[1] ?? '';
  const program = /\/(?:\.bin|bin|vitest)\/_?([\w-]+)(?:\.[cm]?js)?$/.exec(entry)?.[1] ?? '';
  // Yarn puts a `node` of its own before the shim, which starts this path.
  if (/\/yarn(-[\d.]+)?(\.c?js)?$/.test(entry) && env.FARHAND_NODE) process.execPath = env.FARHAND_NODE;

  const isOwnFile = entry.startsWith(`${run.root}/`) && !entry.includes('/node_modules/');
  const name =
    execArgv.includes('--test') && !env.NODE_TEST_CONTEXT
      ? 'node'
      : (Object.keys(tools).find((key) => tools[key]?.programs.includes(program)) ?? (isOwnFile ? 'script' : ''));
  const tool = tools[name];
  if (!tool) return;

  const settings = { ...run, report: `${run.reports}/${Date.now()}-${process.pid}.${name}` };
  const kit: Kit = {
    ...settings,
    require,
    without: (args, switches, valued, [flag, value] = [/^$/, /^$/]) =>
      args.filter((arg, at) => {
        const [own, previous] = [arg.split('=')[0] ?? '', args[at - 1] ?? '-'];
        const isValue = valued?.test(previous) === true || (flag.test(previous) && value.test(arg));
        return !isValue && !switches.test(own) && !valued?.test(own) && !flag.test(own);
      }),
    setArguments(args, added) {
      const end = args.includes('--') ? args.indexOf('--') : args.length;
      argv.splice(2, Infinity, ...args.slice(0, end), ...added, ...args.slice(end));
    },
    companion(key, extension = 'cjs') {
      const file = `${settings.report}.${key}.${extension}`;
      const start =
        extension === 'cjs'
          ? 'const load = require; module.exports ='
          : `import { createRequire } from 'node:module'; const load = createRequire(${JSON.stringify(file)}); export default`;
      const source = `${start} (${companions[key] ?? ''})(load, ${JSON.stringify(settings)});`;
      (require('node:fs') as typeof import('node:fs')).writeFileSync(file, source);
      return file;
    },
    restart(args) {
      const { spawnSync } = require('node:child_process') as typeof import('node:child_process');
      return process.exit(spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1);
    },
  };

  if (tool.uncovered && env.NODE_V8_COVERAGE === `${run.reports}/v8`) {
    delete env.NODE_V8_COVERAGE;
    kit.restart([...execArgv, ...argv.slice(1)]);
  }
  if (!tool.delegates) {
    for (const key of ['NODE_OPTIONS', 'npm_config_node_options'])
      if (env[key]) env[key] = env[key].replace(option, '');
    delete env.FARHAND_PRELOAD;
  }
  tool.intercept?.(kit);
}

/** Notes each process that starts in the project's own code, and where it will leave its coverage, if anywhere. */
export function witness(require: NodeJS.Require, { reports, root }: RunSettings): void {
  const [entry = '', folder = ''] = [process.argv[1], process.env.NODE_V8_COVERAGE];
  const isOwn =
    entry.startsWith(`${root}/`) && !entry.includes('/node_modules/') && !process.execArgv.includes('--test');
  if (!isOwn && (!folder || folder === `${reports}/v8`)) return;
  try {
    const line = `${JSON.stringify({ pid: process.pid, folder, isOwn })}\n`;
    (require('node:fs') as typeof import('node:fs')).appendFileSync(`${reports}/processes`, line);
  } catch {
    // A process that a test has confined must still start.
  }
}
