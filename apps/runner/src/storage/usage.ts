import { MAX_STORAGE_ROWS, type RunnerStorage, clip } from '@farhand/protocol';
import { statfs } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { entriesOf, measure } from '../files/measure.js';
import { storedUse } from '../projects/last-use.js';
import { readNotices } from './notices.js';

const PATIENCE_MS = 15_000;

/** By the name of a folder in the data folder, or in a project's state. */
const PARTS = new Map([
  ['snapshots', 'Snapshots and checkpoints'],
  ['undo', 'Undo logs'],
  ['mirror', 'Copies for undoing commands'],
  ['check-runs', 'Results of checks'],
  ['lsp', "Language servers' caches"],
  ['sandbox', 'Sandboxes: homes, /tmp and caches'],
  ['plugins', "Plugins' sandboxes"],
  ['jobs', 'Jobs, logs and views'],
  ['uploads', 'Uploads'],
  ['rescued', 'Rescued files'],
]);

/** It only reads, so `doctor` can measure a runner that is running, or one that is not. */
export async function measureRunner({
  dataDir,
  worktreesDir,
}: {
  dataDir: string;
  worktreesDir: string;
}): Promise<RunnerStorage> {
  const deadline = performance.now() + PATIENCE_MS;
  const [parts, projects] = [new Map<string, number>(), new Map<string, number>()];
  let isPartial = false;
  const count = async (path: string, part = PARTS.get(basename(path)) ?? 'Other'): Promise<number> => {
    const measured = await measure(path, deadline);
    isPartial ||= measured.isPartial;
    parts.set(part, (parts.get(part) ?? 0) + measured.bytes);
    return measured.bytes;
  };
  for (const path of entriesOf(dataDir)) if (basename(path) !== 'projects') await count(path);
  for (const stateDir of entriesOf(join(dataDir, 'projects'))) {
    const name = storedUse(stateDir)?.root ?? `projects/${basename(stateDir)}`;
    for (const path of entriesOf(stateDir)) projects.set(name, (projects.get(name) ?? 0) + (await count(path)));
  }
  for (const path of entriesOf(worktreesDir))
    projects.set(path, (projects.get(path) ?? 0) + (await count(path, 'Worktrees')));

  const { bavail, bsize } = await statfs(dataDir);
  const { warnings, deleted } = readNotices(dataDir);
  const soonestFirst = Object.values(warnings).sort((a, b) => (a.dueAt ?? 0) - (b.dueAt ?? 0));
  return {
    bytes: [...parts.values()].reduce((sum, bytes) => sum + bytes, 0),
    free_bytes: bavail * bsize,
    is_partial: isPartial,
    parts: largestFirst(parts),
    projects: largestFirst(projects),
    warnings: soonestFirst.slice(0, MAX_STORAGE_ROWS).map(({ text }) => text),
    deleted: deleted.map(({ text }) => text),
  };
}

function largestFirst(sizes: Map<string, number>): RunnerStorage['parts'] {
  return [...sizes]
    .filter(([, bytes]) => bytes > 0)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_STORAGE_ROWS)
    .map(([name, bytes]) => ({ name: clip(name, 300), bytes }));
}
