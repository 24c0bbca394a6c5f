import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startPostgres } from './servers.mjs';

/**
 * Jest's global setup and teardown in one: every server that a test starts then keeps its data in PostgreSQL, and the
 * product runs on the image's Node.
 */
export default async function toggle({ rootDir }) {
  if (globalThis.postgres) return globalThis.postgres.remove();
  const node = (process.env.TEST_NODE ??= join(rootDir, '.toolchains/node-24/bin/node'));
  if (!existsSync(node)) throw new Error(`There is no Node at ${node}. Run .ci/toolchains, or set TEST_NODE to one.`);
  // Properties have their full number of runs in the first pass.
  process.env.FUZZ_RUNS ??= '3';
  globalThis.postgres = await startPostgres();
  process.env.TEST_POSTGRES = globalThis.postgres.url;
}
