import { readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { ifMissing } from '../../files/file-errors.js';
import { mkdir, readRecord, readdir, stat, unlink, writeFile } from '../../files/quick-fs.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import { type Entry, entryOf } from '../entry.js';
import type { CommitOptions } from '../transaction/steps.js';
import { UndoLog, contentsOf, emptyLog } from './undo-log.js';

const MIB = 1024 * 1024;
const LIMITS = { sessionBytes: 128 * MIB, projectBytes: 512 * MIB, sessions: 500 };

/** One session's undo log and the contents that it names, on the runner's disk. Use it inside `project.write`. */
export class UndoStore {
  private readonly folder: string;
  private committed = emptyLog();

  constructor(
    project: Pick<Project, 'stateDir'>,
    sessionId: string,
    private readonly limits = LIMITS,
  ) {
    this.folder = join(project.stateDir, 'undo', sessionId);
  }

  async load(): Promise<UndoLog> {
    const text = await readRecord(logIn(this.folder)).catch(ifMissing);
    return (this.committed = text === undefined ? emptyLog() : UndoLog.parse(JSON.parse(text)));
  }

  async content(sha256: string): Promise<Buffer | undefined> {
    const bytes = await readFile(join(contentsIn(this.folder), sha256)).catch(ifMissing);
    return bytes && entryOf(bytes).sha256 === sha256 ? bytes : undefined;
  }

  /** After `load`. Keeps the entries that a log needs, as far as there is room, and gives it as a transaction's record. */
  async stage(log: UndoLog, entries: (Entry | undefined)[] = []): Promise<CommitOptions['record']> {
    const isNew = (await mkdir(contentsIn(this.folder), { recursive: true, mode: 0o700 })) !== undefined;
    // A content that no committed log names may be what a crash left of one.
    const named = new Set(this.committed.records.flatMap(contentsOf));
    const sizes = new Map([...(await contentSizes(this.folder))].filter(([name]) => named.has(name)));
    const needed = new Set(log.records.flatMap(contentsOf));
    let used = sum([...sizes].flatMap(([name, size]) => (needed.has(name) ? size : [])));
    const fresh = new Map<string, Buffer>();
    for (const entry of entries) {
      if (!entry?.bytes || !needed.has(entry.sha256) || sizes.has(entry.sha256) || fresh.has(entry.sha256)) continue;
      if (used + entry.bytes.length > this.limits.sessionBytes) continue;
      used += entry.bytes.length;
      fresh.set(entry.sha256, entry.bytes);
    }
    const written = await inBatches([...fresh], async ([name, bytes]) => {
      const path = join(contentsIn(this.folder), name);
      await writeFile(path, bytes);
      return path;
    });

    // Measuring every session at every edit would be slow, so it is done each time this one has grown by a step.
    const step = this.limits.sessionBytes / 16;
    if (isNew || Math.floor(used / step) > Math.floor(sum(sizes.values()) / step)) await this.evictOthers(used);
    const unflushed = written.length > 0 ? [...written, contentsIn(this.folder)] : [];
    return { path: logIn(this.folder), content: Buffer.from(JSON.stringify(log)), unflushed };
  }

  /** Drops the contents that a committed log no longer names. It never fails: the next sweep gets what this one left. */
  async sweep(log: UndoLog): Promise<void> {
    const needed = new Set(log.records.flatMap(contentsOf));
    const unused = (await readdir(contentsIn(this.folder)).catch(() => [])).filter((name) => !needed.has(name));
    await inBatches(unused, (name) => unlink(join(contentsIn(this.folder), name)).catch(() => undefined));
  }

  /** The sessions that edited longest ago lose their contents first. Their logs stay, to say what is lost. */
  private async evictOthers(used: number): Promise<void> {
    const home = dirname(this.folder);
    const folders = (await readdir(home)).map((name) => join(home, name)).filter((folder) => folder !== this.folder);
    const others = await inBatches(folders, async (folder) => ({
      folder,
      editedAt: Number((await stat(logIn(folder)).catch(ifMissing))?.mtimeMs ?? 0),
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
  return new Map(
    await inBatches(names, async (name) => [name, Number((await stat(join(contentsIn(folder), name))).size)]),
  );
}

function sum(numbers: Iterable<number>): number {
  return [...numbers].reduce((total, number) => total + number, 0);
}
