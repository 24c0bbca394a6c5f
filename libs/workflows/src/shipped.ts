import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// A package may import itself by name, which finds its root from the source and from the build alike.
export const SHIPPED_WORKFLOWS = join(
  dirname(createRequire(import.meta.url).resolve('farhand/package.json')),
  'workflows',
);
