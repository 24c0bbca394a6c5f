// What each kind of deployment carries. It fails if PostgreSQL serves less than half of SQLite's reads.
import { databaseOn, startNats, startPostgres } from '../support/servers.mjs';
import { callsPerSecond, compare } from './product.mjs';
import { serve, work } from './team.mjs';

const TARGET = 0.5;

async function measure(postgres, nats) {
  const shared = {
    FARHAND_DATABASE_URL: await databaseOn(postgres.url, 'shared'),
    FARHAND_NATS_URL: nats.url,
    FARHAND_PUBLIC_URL: 'http://127.0.0.1',
  };
  const deployments = Object.entries({
    SQLite: await work(await serve()),
    PostgreSQL: await work(await serve({ FARHAND_DATABASE_URL: await databaseOn(postgres.url, 'alone') })),
    'PostgreSQL, through another replica': await work(await serve(shared), await serve(shared)),
  });
  const each = (pick) => Object.fromEntries(deployments.map(([name, calls]) => [name, pick(calls, name)]));
  const readers = each(({ newReader }) => newReader);
  const reads = each(({ tasks }) => tasks.read);
  const [rates, times] = [await callsPerSecond(readers, 1200), await compare(reads, 501)];
  console.table(each((_, name) => ({ 'read ms': +times[name].toFixed(1), 'reads a second': rates[name] })));
  return rates.PostgreSQL / rates.SQLite;
}

const [postgres, nats] = [await startPostgres({ durable: true }), await startNats()];
const share = await measure(postgres, nats).finally(() => Promise.all([postgres.remove(), nats.stop()]));
console.log(`PostgreSQL has ${share.toFixed(2)} of SQLite's rate. The target is ${TARGET}.`);
process.exit(share >= TARGET ? 0 : 1);
