import { startPostgres } from './servers.mjs';

/** Jest's global setup and teardown in one: every server that a test starts then keeps its data in PostgreSQL. */
export default async function toggle() {
  if (globalThis.postgres) return globalThis.postgres.remove();
  globalThis.postgres = await startPostgres();
  process.env.TEST_POSTGRES = globalThis.postgres.url;
}
