import { mkdir, readFile, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifMissing } from '../../projects/file-errors.js';
import type { Project } from '../../projects/project.js';
import type { Entry } from '../entry.js';
import { flush, inBatches } from '../transaction/disk.js';
import type { CommitOptions } from '../transaction/steps.js';
import { UndoLog, contentsOf, emptyLog } from './undo-log.js';

const MIB = 1024 * 1024;
const LIMITS = { sessionBytes: 128 * MIB, projectBytes: 512 * MIB, sessions: 500 };

/** One session's undo log and the contents that it names, on the runner's disk. Use it inside `project.write`. */
export class UndoStore {
  private readonly folder: string;

  constructor(
    project: Pick<Project, 'stateDir'>,
    sessionId: string,
    private readonly limits = LIMITS,
  ) {
    this.folder = join(project.stateDir, 'undo', sessionId);
  }

  async load(): Promise<UndoLog> {
    const text = await readFile(logIn(this.folder), 'utf8').catch(ifMissing);
    return text === undefined ? emptyLog() : UndoLog.parse(JSON.parse(text));
  }

  content(sha256: string): Promise<Buffer | undefined> {
    return readFile(join(contentsIn(this.folder), sha256)).catch(ifMissing);
  }

  /** Keeps those entries that a log needs, as far as there is room, and gives the log as a transaction's record. */
  async stage(log: UndoLog, entries: (Entry | undefined)[] = []): Promise<CommitOptions['record']> {
    const isNew = (await mkdir(contentsIn(this.folder), { recursive: true, mode: 0o700 })) !== undefined;
    const sizes = await contentSizes(this.folder);
    const needed = new Set(log.records.flatMap(contentsOf));
    let used = sum([...sizes].flatMap(([name, size]) => (needed.has(name) ? size : [])));
    const fresh = new Map<string, Buffer>();
    for (const entry of entries) {
      if (!entry?.bytes || !needed.has(entry.sha256) || sizes.has(entry.sha256) || fresh.has(entry.sha256)) continue;
      if (used + entry.bytes.length > this.limits.sessionBytes) continue;
      used += entry.bytes.length;
      fresh.set(entry.sha256, entry.bytes);
    }
    await inBatches([...fresh], async ([name, bytes]) => {
      const path = join(contentsIn(this.folder), name);
      await writeFile(`${path}.part`, bytes);
      await flush(`${path}.part`);
      await rename(`${path}.part`, path);
    });
    if (fresh.size > 0) await flush(contentsIn(this.folder));

    // Measuring every session at every edit would be slow, so it is done each time this one has grown by a step.
    const step = this.limits.sessionBytes / 16;
    if (isNew || Math.floor(used / step) > Math.floor(sum(sizes.values()) / step)) await this.evictOthers(used);
    return { path: logIn(this.folder), content: Buffer.from(JSON.stringify(log)) };
  }

  /** Drops the contents that a committed log no longer names. It never fails: the next sweep gets what this one left. */
  async sweep(log: UndoLog): Promise<void> {
    const needed = new Set(log.records.flatMap(contentsOf));
    const unused = (await readdir(contentsIn(this.folder)).catch(() => [])).filter((name) => !needed.has(name));
    await inBatches(unused, (name) => rm(join(contentsIn(this.folder), name)).catch(() => undefined));
  }

  /** The sessions that edited longest ago lose their contents first. Their logs stay, to say what is lost. */
  private async evictOthers(used: number): Promise<void> {
    const home = dirname(this.folder);
    const folders = (await readdir(home)).map((name) => join(home, name)).filter((folder) => folder !== this.folder);
    const others = await inBatches(folders, async (folder) => ({
      folder,
      editedAt: (await stat(logIn(folder)).catch(ifMissing))?.mtimeMs ?? 0,
    }));
    for (const [rank, { folder }] of others.sort((a, b) => b.editedAt - a.editedAt).entries()) {
      used += sum((await contentSizes(folder)).values());
      if (rank + 1 >= this.limits.sessions) await rm(folder, { recursive: true, force: true });
      else if (used > this.limits.projectBytes) await rm(contentsIn(folder), { recursive: true, force: true });
    }
  }
}

function logIn(folder: string): string {
  return join(folder, 'log.json');
}

function contentsIn(folder: string): string {
  return join(folder, 'contents');
}

async function contentSizes(folder: string): Promise<Map<string, number>> {
  const names = (await readdir(contentsIn(folder)).catch(ifMissing)) ?? [];
  return new Map(await inBatches(names, async (name) => [name, (await stat(join(contentsIn(folder), name))).size]));
}

function sum(numbers: Iterable<number>): number {
  return [...numbers].reduce((total, number) => total + number, 0);
}
