import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// A package may import itself by name, which finds its manifest from the source, the build and the bundle alike.
const MANIFEST = 'farhand/package.json';
const load = createRequire(import.meta.url);

export const { version: VERSION, bin: PROGRAMS } = load(MANIFEST) as { version: string; bin: { farhand: string } };

/** The absolute path of a file or folder of this installation. */
export function installed(path: string): string {
  return join(dirname(load.resolve(MANIFEST)), path);
}
