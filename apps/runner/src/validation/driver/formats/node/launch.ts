import { constants } from 'node:fs';
import { access, mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import type { StepContext } from '../format.js';
import { bunTest } from './bun.js';
import { managerSettings } from './manager-settings.js';
import { type PreloadSettings, preload, witness } from './preload.js';
import type { RunSettings } from './tool.js';
import { TOOLS } from './tools.js';

/** Writes the preload and the shims, and gives the environment that leads a script through them. */
export async function prepareLaunch(context: StepContext): Promise<Record<string, string>> {
  const { step, reports, found } = context;
  const run: RunSettings = {
    reports,
    root: found.root,
    pattern: step.selection?.filter?.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'),
    targets: step.selection?.targets?.map((target) => join(step.cwd, target)) ?? [],
    measure: step.check.action === 'test' ? (step.measure ?? []).map((path) => join(found.root, path)) : [],
  };
  const requiring = (name: string): string => `--require=${JSON.stringify(join(reports, name))}`;
  const write = (name: string, code: (...args: never[]) => unknown, ...args: string[]): Promise<void> =>
    writeFile(join(reports, name), `(${code.toString()})(require, ${args.join(', ')});`);

  const companions = Object.values(TOOLS).flatMap((tool) => Object.entries(tool.companions ?? {}));
  const settings: PreloadSettings = {
    ...run,
    option: requiring('preload.cjs'),
    companions: Object.fromEntries(companions.map(([name, code]) => [name, code.toString()])),
  };
  const tools = Object.entries(TOOLS).map(
    ([name, { programs, delegates, uncovered, intercept }]) =>
      `${name}: { ...${JSON.stringify({ programs, delegates, uncovered })}, intercept: ${String(intercept)} }`,
  );
  await write('preload.cjs', preload, JSON.stringify(settings), `{ ${tools.join(',\n')} }`);
  await write('bun.cjs', bunTest, JSON.stringify(run));
  const isMeasuring = run.measure.length > 0;
  if (isMeasuring) await write('witness.cjs', witness, JSON.stringify(run));

  const options = [...(isMeasuring ? [requiring('witness.cjs')] : []), settings.option].join(' ');
  const NODE_OPTIONS = `${options} ${process.env.NODE_OPTIONS ?? ''}`;
  return {
    NODE_OPTIONS,
    FARHAND_PRELOAD: options,
    ...(isMeasuring && { NODE_V8_COVERAGE: join(reports, 'v8') }),
    ...(await writeShims(context)),
    ...(await managerSettings(context, NODE_OPTIONS)),
  };
}

/**
 * A script that sets NODE_OPTIONS drops the preload, and Bun has none. So `node` and `bun` are first found as shims,
 * which do nothing once the preload has stepped aside.
 */
async function writeShims({ step, reports }: StepContext): Promise<Record<string, string>> {
  const folder = join(reports, 'bin');
  const path = [...(step.bins ?? []), process.env.PATH].join(delimiter);
  const [node, bun] = await Promise.all([find('node', path), find('bun', path)]);
  const shim = (name: string, real: string, line: string): Promise<void> => {
    // A version manager's own shim may look for the program on the PATH, and come back here.
    const once = `[ "$FARHAND_SHIM" = ${name}$$ ] && PATH=${quoted(path)}\nexport FARHAND_SHIM=${name}$$`;
    return writeFile(join(folder, name), `#!/bin/sh\n${once}\n${line}\nexec ${quoted(real)} "$@"\n`, { mode: 0o755 });
  };
  await mkdir(folder, { recursive: true });
  if (node) {
    const restore = 'export NODE_OPTIONS="$FARHAND_PRELOAD $NODE_OPTIONS"';
    await shim('node', node, `case $NODE_OPTIONS in *"$FARHAND_PRELOAD"*) ;; *) ${restore} ;; esac`);
  }
  if (bun) {
    const wrapped = [process.execPath, join(reports, 'bun.cjs'), bun].map(quoted).join(' ');
    const subcommand = 'for word; do case $word in -*) ;; *) break ;; esac; done';
    const tests = `[ -n "$FARHAND_PRELOAD" ] && [ "$word" = test ] && exec ${wrapped} "$@"`;
    await shim('bun', bun, `${subcommand}\n${tests}\n[ "$1" = run ] && set -- --no-install "$@"`);
  }
  return { PATH: `${folder}${delimiter}${path}`, ...(node && { FARHAND_NODE: join(folder, 'node') }) };
}

async function find(program: string, path: string): Promise<string | undefined> {
  for (const folder of path.split(delimiter).filter((entry) => entry.startsWith('/'))) {
    const file = join(folder, program);
    if (
      await access(file, constants.X_OK).then(
        () => true,
        () => false,
      )
    )
      return file;
  }
  return undefined;
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}
