import { installed } from '@farhand/protocol';
import { readFile } from 'node:fs/promises';

/** A file that the build made from apps/web. */
export function webFile(name: string): Promise<Buffer> {
  return readFile(installed(`dist/web/${name}`));
}
