import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const BUILT = join(createRequire(import.meta.url).resolve('farhand/package.json'), '../dist/web');

/** A file that the build made from apps/web. */
export function webFile(name: string): Promise<Buffer> {
  return readFile(join(BUILT, name));
}
