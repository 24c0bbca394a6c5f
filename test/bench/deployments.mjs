// What each kind of deployment carries.
import { databaseOn, missingServers, startNats, startPostgres } from '../support/servers.mjs';
import { callsPerSecond, compare } from './product.mjs';
import { serve, work } from './team.mjs';

const deployments = {};
async function measure(name, calls, servers) {
  const rate = (await callsPerSecond({ reads: calls.newReader }, 600)).reads;
  deployments[name] = {
    'read ms': +(await compare({ read: calls.tasks.read }, 501)).read.toFixed(2),
    'reads a second': rate,
  };
  for (const process of [calls.runner, ...servers]) await process.kill('SIGTERM');
}
const onSqlite = await serve();
await measure('SQLite', await work(onSqlite), [onSqlite]);
if (missingServers.length === 0) {
  const [postgres, nats] = [await startPostgres({ durable: true }), await startNats()];
  try {
    const alone = await serve({ FARHAND_DATABASE_URL: await databaseOn(postgres.url, 'alone') });
    await measure('PostgreSQL', await work(alone), [alone]);
    const shared = {
      FARHAND_DATABASE_URL: await databaseOn(postgres.url, 'shared'),
      FARHAND_NATS_URL: nats.url,
      FARHAND_PUBLIC_URL: 'http://127.0.0.1',
    };
    const replicas = [await serve(shared), await serve(shared)];
    await measure('PostgreSQL, through another replica', await work(...replicas), replicas);
  } finally {
    await Promise.all([postgres.remove(), nats.stop()]);
  }
}
console.table(deployments);
process.exit(0);
