// Fifteen weeks of a team's use of one real server and runner, which fails unless the disk and the database end level.
// Time is compressed: both processes run on a clock that starts in the past and jumps a day each night, their hourly
// sweeps are fired once a night, and the files that the runner wrote that day are dated by the same clock.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { lstatSync, lutimesSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { stringify } from 'smol-toml';
import sqlite3 from 'sqlite3';
import { ADMIN, Team, commit, repository } from './growth-work.mjs';
import { folder, start } from './product.mjs';

const DAY_MS = 86_400_000;
/** A worktree's copy for undo lasts 30 days, and lists the worktrees of the 60 days before, so it levels out at 90. */
const DAYS = 105;
/** The last three weeks may add this share of what the first three did. */
const [SPAN, TOLERANCE] = [3, 0.1];
/** A sandbox's keeper leaves two seconds after its runner. */
const WEEKEND_MS = 2600;

const [serverData, runnerData, code, clockFile] = [folder(), folder(), folder(), join(folder(), 'offset')];
let offset = -(DAYS + 1) * DAY_MS;
writeFileSync(clockFile, String(offset));
const env = {
  NODE_OPTIONS: `--import=${new URL(`../support/movable-clock.mjs?file=${clockFile}`, import.meta.url).href}`,
  FARHAND_LOG_LEVEL: 'debug',
};

const sweeps = new EventEmitter();
const swept = (name) => once(sweeps, name, { signal: AbortSignal.timeout(120_000) });
const faults = [];
const hear = (name) => (line) => {
  if (line.includes('Swept.')) sweeps.emit(name);
  if (/Could not|sweep failed|Eviction failed|Internal error/.test(line)) faults.push(`${name}: ${line}`);
};

// The audit's default term is a year, so it could not level out here. All else on the server is as it comes.
const settings = { FARHAND_TOKEN: ADMIN, FARHAND_RATE_LIMIT_PER_MINUTE: '0', FARHAND_AUDIT_RETENTION_DAYS: '60' };
const server = await start(['server', '--port', '0', '--data', serverData], { ...env, ...settings }, hear('server'));
const team = new Team(server.url);
const shop = repository(code);
const config = join(folder(), 'runner.toml');
writeFileSync(
  config,
  stringify({
    server_url: server.url,
    token: await team.enrol(),
    client_id: 'box',
    data_dir: runnerData,
    // The default is 10 GB. This one is reached each week.
    max_sandbox_mb: 3,
    projects: [{ id: 'shop', path: shop }],
    policy: { allowed_roots: [code] },
  }),
);
const startRunner = async () =>
  (await Promise.all([start(['runner', '--config', config], env, hear('runner')), swept('runner')]))[0];
let runner = await startRunner();
await team.join(runner.projects[0]);

/** Left alone are files that a project shares, and Git's indices, whose times say whether they can be trusted. */
function backdate(path, since) {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || /\/(index|sharedindex\.\w+|live|work)$/.test(path)) return;
  if (stats.isDirectory()) for (const name of readdirSync(path)) backdate(join(path, name), since);
  const time = new Date(stats.mtimeMs + offset);
  if (stats.mtimeMs >= since && (stats.isDirectory() || stats.nlink === 1)) lutimesSync(path, time, time);
}

const began = Date.now();
async function night() {
  for (const path of [
    join(runnerData, 'runner'),
    ...readdirSync(code).map((name) => join(code, name, '.git/worktrees')),
  ])
    backdate(path, began);
  writeFileSync(clockFile, String((offset += DAY_MS)));
  for (const [name, { pid }] of Object.entries({ server, runner })) {
    const done = swept(name);
    process.kill(pid, 'SIGUSR2');
    await done;
  }
}

/** `du` and SQLite give the totals, so that the product does not mark its own work. */
async function sample() {
  const du = execFileSync('sh', ['-c', 'du -sk "$0" 2>/dev/null || true', runnerData], { encoding: 'utf8' });
  const database = new sqlite3.Database(join(serverData, 'farhand.sqlite'), sqlite3.OPEN_READONLY);
  const all = promisify(database.all.bind(database));
  const [{ bytes }] = await all('SELECT page_count * page_size AS bytes FROM pragma_page_count(), pragma_page_size()');
  const figures = { 'Runner, kB': parseInt(du), 'Database, kB': bytes / 1024 };
  for (const { name } of await all("SELECT name FROM sqlite_master WHERE type = 'table'"))
    figures[`${name}, rows`] = (await all(`SELECT COUNT(*) AS count FROM "${name}"`))[0].count;
  database.close();
  for (const { name, bytes } of (await team.admin('GET runners/box/storage')).parts)
    figures[`${name}, kB`] = Math.round(bytes / 1024);
  return figures;
}

const weeks = [await sample()];
for (let day = 0; day < DAYS; day++) {
  if (day % 7 === 0) {
    await team.monday(day, code);
    // A real one takes a crash in mid-edit and a second writer, so this one is planted.
    mkdirSync(join(runnerData, 'runner/rescued'), { recursive: true });
    writeFileSync(join(runnerData, `runner/rescued/t${day}-0`), randomBytes(50_000));
  }
  if (day % 7 < 5) {
    await team.workday(day);
    commit(shop);
  }
  await night();
  if (day % 7 < 6) continue;
  // The keeper is on the real clock, where it would outstay the run. No sandbox is cleared while it lives.
  await runner.kill('SIGTERM');
  await sleep(WEEKEND_MS);
  runner = await startRunner();
  weeks.push(await sample());
  console.error(
    `Day ${day + 1}: the runner has ${weeks.at(-1)['Runner, kB']} kB, the database ${weeks.at(-1)['Database, kB']} kB.`,
  );
}
await runner.kill('SIGTERM');

const last = weeks.length - 1;
const shown = [...new Set([0, SPAN, 2 * SPAN, last - SPAN, last - 2, last - 1, last])].filter((week) => weeks[week]);
const table = {};
for (const name of new Set(weeks.flatMap(Object.keys))) {
  const at = (week) => weeks[week]?.[name] ?? 0;
  if (weeks.every((_, week) => at(week) === at(0))) continue;
  // The server keeps one row, and its ref, for each folder that was ever a project.
  const allowance = /^(projects|short_refs),/.test(name) ? SPAN : name.endsWith('kB') ? 16 : 0;
  const isLevel = at(last) - at(last - SPAN) <= Math.max(0, TOLERANCE * (at(SPAN) - at(0))) + allowance;
  table[name] = { ...Object.fromEntries(shown.map((week) => [`day ${week * 7}`, at(week)])), level: isLevel };
  if (!isLevel) faults.push(`${name} still grows.`);
}
console.table(table);
console.log(`${team.sessions} sessions and ${team.calls} calls in ${Math.round((Date.now() - began) / 1000)} s.`);
for (const fault of faults) console.error(fault);
process.exit(faults.length > 0 ? 1 : 0);
