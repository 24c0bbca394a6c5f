import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { StepContext } from '../format.js';

/** A worktree that borrows another checkout's `node_modules` gets that checkout's packages with it. */
export async function checkLinks({ step, found }: StepContext): Promise<void> {
  for (const name of step.links ?? []) {
    const real = await installed(name, step.cwd);
    // What lies in a `node_modules` is a published version, which the package has asked for.
    if (!real || `${real}/`.startsWith(`${found.root}/`) || real.includes('/node_modules/')) continue;
    found.doubt(
      `node_modules/${name} leads out of this folder, so the check loaded another checkout's ${name}. ` +
        'Install the dependencies in this folder, in the place of any link to another node_modules.',
    );
  }
}

async function installed(name: string, from: string): Promise<string | undefined> {
  const real = await realpath(join(from, 'node_modules', name)).catch(() => undefined);
  return real ?? (from === dirname(from) ? undefined : installed(name, dirname(from)));
}
