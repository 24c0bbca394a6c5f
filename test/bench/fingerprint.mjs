// What a fingerprint costs beside `git status`, on a repository of FILES files (default 50,000).
// Usage: npm run build && node test/bench/fingerprint.mjs [FILES]
import 'reflect-metadata';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { SnapshotSettings } from '../../dist/apps/runner/src/config/snapshot-settings.js';
import { SecretsPolicy } from '../../dist/apps/runner/src/projects/secrets-policy.js';
import { SnapshotStore } from '../../dist/apps/runner/src/snapshots/snapshot-store.js';

const FILES = Number(process.argv[2] ?? 50_000);
const ROUNDS = 21;
/** Until a file's timestamps are this old, both Git and the store read it again. */
const SETTLE_MS = 2100;

const home = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-bench-')));
const root = join(home, 'project');
const identity = ['-c', 'user.name=Benchmark', '-c', 'user.email=bench@farhand.invalid', '-c', 'gc.auto=0'];
const git = (...args) => promisify(execFile)('git', [...identity, ...args], { cwd: root });
const folderOf = (n) => join(root, `packages/package-${Math.floor(n / 500)}/src/module-${Math.floor(n / 20) % 25}`);
const write = (n, text) => writeFileSync(join(folderOf(n), `file-${n}.ts`), text);
const project = { root, stateDir: join(home, 'state'), secrets: new SecretsPolicy(root, { hide: [], allow: [] }, []) };
const openStore = () => new SnapshotStore({ settings: { snapshots: SnapshotSettings.parse({}) } });

async function time(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Medians of interleaved rounds, so that both sides meet the same load. */
async function compare(label, store, change = () => {}) {
  const [status, fingerprint] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    await change(round);
    status.push(await time(() => git('status', '--porcelain')));
    fingerprint.push(await time(() => store.fingerprint(project)));
  }
  const [ours, theirs] = [fingerprint, status].map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
  console.log(
    `${label}: ${ours.toFixed(0)} ms, git status ${theirs.toFixed(0)} ms, ratio ${(ours / theirs).toFixed(2)}`,
  );
}

try {
  for (let n = 0; n < FILES; n++) {
    mkdirSync(folderOf(n), { recursive: true });
    write(n, `export const value = ${n};\n`.repeat(20));
  }
  await sleep(SETTLE_MS);
  await git('init', '--quiet');
  await git('add', '--all');
  await git('commit', '--quiet', '--message', 'Add files');
  console.log(`${FILES} files, load average ${loadavg()[0].toFixed(1)}`);

  let store = openStore();
  console.log(`first fingerprint: ${(await time(() => store.fingerprint(project))).toFixed(0)} ms`);
  await store.onModuleDestroy();
  store = openStore();
  console.log(`first after a restart: ${(await time(() => store.fingerprint(project))).toFixed(0)} ms`);
  await compare('warm, nothing changed', store);
  await compare('warm, one file edited', store, (round) => write(round * 20, `edited in round ${round}\n`));
  await compare('warm, one file added', store, (round) => writeFileSync(join(root, `new-${round}.ts`), ''));
  await store.onModuleDestroy();
} finally {
  rmSync(home, { recursive: true, force: true });
}
