import { existsSync, readFileSync, readdirSync, realpathSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { ask } from './ask.js';
import type { Settled, StepContext } from './format.js';

const INSTALLED = /\/(site|dist)-packages\//;
const LIST_STANDARD = 'import os; print("\\n".join(os.listdir(os.path.dirname(os.__file__))))';

/** The package's and its siblings' source folders, to come before any installed copy of them. */
export async function sourceFolders({ step }: StepContext, { bins = step.bins }: Settled): Promise<string[]> {
  // One that is itself a package is imported from the folder above.
  const folders = step.python?.sources.filter((path) => existsSync(path) && !existsSync(join(path, '__init__.py')));
  if (!folders?.length) return [];
  const { stdout } = await ask(['python3', '-I', '-S', '-c', LIST_STANDARD], { cwd: step.cwd, bins });
  const standard = new Set(stdout.split('\n').map((name) => basename(name, '.py')));
  const hidesStandard = (folder: string, name: string): boolean =>
    standard.has(basename(name, '.py')) && (name.endsWith('.py') || existsSync(join(folder, name, '__init__.py')));
  return folders.filter((folder) => !readdirSync(folder).some((name) => hidesStandard(folder, name)));
}

/**
 * Doubts a run that took one of the project's modules from somewhere else, such as an install of another checkout.
 * Returns the project's files of which a copy was loaded, equal or not.
 */
export function checkOrigins(modules: [name: string, file: string][], { step, found }: StepContext): Set<string> {
  const { sources = [], packages = [] } = step.python ?? {};
  const replaced = new Set<string>();
  for (const [name, file] of modules) {
    const isInstalled = INSTALLED.test(file);
    if (!isInstalled) found.loaded(file);
    if (!file.endsWith('.py') || (file.startsWith(`${found.root}/`) && !isInstalled)) continue;
    const parts = name.split('.');
    const path = basename(file) === '__init__.py' ? join(...parts, '__init__.py') : `${join(...parts)}.py`;
    // A module that is gone from one of the project's packages is still the project's.
    const holds = (folder: string): boolean =>
      existsSync(join(folder, path)) ||
      (parts.length > 1 && existsSync(join(folder, ...parts.slice(0, -1), '__init__.py')));
    const folder = [...sources, ...packages].find(holds);
    if (folder === undefined) continue;
    const own = join(folder, path);
    if (existsSync(own) && realpathSync(own) === file) continue;
    replaced.add(own);
    if (isSame(own, file)) continue;
    found.doubt(
      `Python loaded ${name} from another copy, not from ${relative(found.root, own)}. ` +
        `Install this folder in an environment of its own (uv sync, or pip install -e in a .venv). The copy: ${file}`,
    );
  }
  return replaced;
}

function isSame(one: string, other: string): boolean {
  try {
    return readFileSync(one).equals(readFileSync(other));
  } catch {
    return false;
  }
}
