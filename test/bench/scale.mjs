// A server with 1,000 runners and a long history beside an empty one.
import { once } from 'node:events';
import { join } from 'node:path';
import sqlite3 from 'sqlite3';
import { idleRunner } from './idle-runner.mjs';
import { compare, megabytes } from './product.mjs';
import { serve, tokenFor, work } from './team.mjs';

const RUNNERS = 1000;
const SESSIONS = 100_000;

async function addHistory({ data }) {
  const database = new sqlite3.Database(join(data, 'farhand.sqlite'));
  await once(database, 'open');
  const numbers = (count) => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})`;
  const sql = `
    ${numbers(SESSIONS)} INSERT INTO sessions (id, ownerId, projectKey, title, instructions, closed, denyWrite, denyShell, createdAt, lastActiveAt)
      SELECT 'wc_sess_' || hex(randomblob(8)), 'owner-' || (i % 200), 'project-' || (i % ${RUNNERS}), 'Some earlier work', '[]', 0, 0, 0, i, i FROM n;
    ${numbers(10)} INSERT INTO session_events (sessionId, number, tool, effect, subject, at, durationMs)
      SELECT id, i, 'read_files', 'read', 'src/some/file.ts', createdAt, 3 FROM sessions, n;`;
  await new Promise((resolve, reject) =>
    database.exec(sql, (error) => (error ? reject(error) : database.close(resolve))),
  );
}

export default async function* scale() {
  const [empty, blank] = [await serve(), await serve()];
  await blank.kill('SIGTERM');
  await addHistory(blank);
  const full = await serve({}, blank.data);
  const token = await tokenFor(full, 'fleet', 'runner');
  const fleet = Array.from({ length: RUNNERS }, (_, at) => idleRunner(full.url, token, `idle-${at}`));
  await Promise.all(fleet.map((runner) => once(runner, 'ready')));
  const [onEmpty, onFull] = [await work(empty), await work(full)];
  for (const name of Object.keys(onEmpty.tasks)) {
    const tasks = { farhand: onFull.tasks[name], beside: onEmpty.tasks[name] };
    const rounds = name === 'work_on_project' ? 21 : 301;
    await compare(tasks, rounds);
    const times = await compare(tasks, rounds);
    yield { work: `Full server: ${name}, ms`, ...times, most: 1.5 * times.beside };
  }
  yield { work: 'Full server: memory, MB', farhand: megabytes(full.pid), most: 500 };
  for (const runner of fleet) runner.stop();
  for (const process of [onEmpty.runner, onFull.runner, empty, full]) await process.kill('SIGTERM');
}
