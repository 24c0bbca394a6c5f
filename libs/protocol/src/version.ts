import { createRequire } from 'node:module';

// A package may import itself by name, which finds the manifest from the source and from the build alike.
export const { version: VERSION } = createRequire(import.meta.url)('farhand/package.json') as { version: string };
