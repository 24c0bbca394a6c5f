import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { cargoEnvironment, forgetBuilds } from './cargo-caches.js';
import type { StepContext } from './format.js';
import { removeBytecode } from './python-bytecode.js';

/** Keeps Cargo's and Python's caches from answering for a command that the project wrote, which may run either. */
export async function prepareToolchains(context: StepContext): Promise<Record<string, string>> {
  const { step, found } = context;
  const uses = (program: RegExp, ...manifests: string[]): boolean =>
    program.test(step.command) || manifests.some((name) => existsSync(join(step.cwd, name)));
  const env: Record<string, string> = {};
  if (uses(/\b(python[\d.]*|pytest|mypy|tox|nox|uv|poetry|hatch|make)\b|\.py\b/, 'pyproject.toml', 'setup.py')) {
    await removeBytecode(found.root);
    Object.assign(env, { PYTHONDONTWRITEBYTECODE: '1', MYPY_CACHE_DIR: '/dev/null' });
  }
  if (uses(/\bcargo\b/, 'Cargo.toml')) {
    const [, entered = '.'] = /\bcd +["']?([^\s"';&]+)/.exec(step.command) ?? [];
    const [, manifest = 'Cargo.toml'] = /--manifest-path[= ]["']?([^\s"';&]+)/.exec(step.command) ?? [];
    const named = dirname(resolve(step.cwd, entered, manifest));
    const cwd = existsSync(join(named, 'Cargo.toml')) ? named : step.cwd;
    await forgetBuilds(context, cwd, 'workspace');
    Object.assign(env, await cargoEnvironment(cwd, found.root));
  }
  return env;
}
