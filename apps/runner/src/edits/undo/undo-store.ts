import { DomainError } from '@farhand/protocol';
import { statSync } from 'node:fs';
import { constants, copyFile, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileError, ifMissing } from '../../files/file-errors.js';
import { flush } from '../../files/flush.js';
import { link, mkdir, readRecord, readdir, stat, unlink, writeFile } from '../../files/quick-fs.js';
import { writeWhole } from '../../files/write-whole.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import type { DraftChange } from '../draft.js';
import { entryOf, sizeOf } from '../entry.js';
import { MAX_TEXT_BYTES } from '../text/edit-text.js';
import { sha256Of } from '../transaction/disk.js';
import { withRealFile } from '../transaction/real-file.js';
import type { CommitOptions } from '../transaction/steps.js';
import { type KeptEntry, UndoLog, contentsOf, emptyLog, unreadId } from './undo-log.js';

const MIB = 1024 * 1024;
const LIMITS = { sessionBytes: 1024 * MIB, sessionRecords: 20_000, closedBytes: 512 * MIB, closedSessions: 500 };

/**
 * One session's undo log and the contents that it names, on the runner's disk. Use it inside `project.write`.
 * Nothing of an open session is ever dropped: a change that it could not keep is refused instead.
 */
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

  /** The sessions of a project that have a log and are open. */
  static async openIn({ stateDir }: Pick<Project, 'stateDir'>): Promise<string[]> {
    const names = (await readdir(join(stateDir, 'undo')).catch(ifMissing)) ?? [];
    const marks = await inBatches(names, (name) => stat(markIn(join(stateDir, 'undo', name))).catch(ifMissing));
    return names.filter((_, at) => !marks[at]);
  }

  /** The sessions of a project, open or closed, that have entered a change from this time on. */
  static async activeSince({ stateDir }: Pick<Project, 'stateDir'>, time: number): Promise<string[]> {
    const names = (await readdir(join(stateDir, 'undo')).catch(ifMissing)) ?? [];
    const logs = await inBatches(names, (name) => stat(logIn(join(stateDir, 'undo', name))).catch(ifMissing));
    return names.filter((_, at) => (logs[at]?.mtimeMs ?? 0) >= time);
  }

  async exists(): Promise<boolean> {
    return (await stat(logIn(this.folder)).catch(ifMissing)) !== undefined;
  }

  /** The size of each content that is here. */
  sizes(): Promise<Map<string, number>> {
    return contentSizes(this.folder);
  }

  async load(): Promise<UndoLog> {
    const text = await readRecord(logIn(this.folder)).catch(ifMissing);
    return (this.committed = text === undefined ? emptyLog() : UndoLog.parse(JSON.parse(text)));
  }

  /** For a merge. A content too large to hold counts as absent. */
  async content(sha256: string): Promise<Buffer | undefined> {
    const path = join(contentsIn(this.folder), sha256);
    const stats = await stat(path).catch(ifMissing);
    const bytes = stats && stats.size <= MAX_TEXT_BYTES ? await readFile(path) : undefined;
    return bytes && entryOf(bytes).sha256 === sha256 ? bytes : undefined;
  }

  /** The entry with its content, if that is here and whole. A file's stays on the disk, as an undo may restore many. */
  async restorable(state: KeptEntry): Promise<KeptEntry | undefined> {
    if (state.link) return this.content(state.sha256).then((bytes) => bytes && { ...state, bytes });
    const path = join(contentsIn(this.folder), state.sha256);
    const isWhole = state.unread
      ? isAsLinked(path, state.sha256)
      : (await sha256Of(path).catch(ifMissing)) === state.sha256;
    if (!isWhole) return undefined;
    return { ...state, file: { path, size: Number((await stat(path)).size) } };
  }

  /**
   * After `load`. Keeps what the log needs of these changes, and gives the log as a transaction's record. An undo is
   * `exempt` from the limits, or a session that had reached them could not be taken back. So is what a command has done.
   */
  async stage(
    log: UndoLog,
    changes: readonly DraftChange[],
    { exempt = false } = {},
  ): Promise<Required<CommitOptions>['record']> {
    const { old, written } = contentsOf(log);
    const named = namedBy(this.committed);
    // A content that no committed log names may be what a crash left of one.
    const kept = new Map([...(await contentSizes(this.folder))].filter(([name]) => named.has(name)));
    const fresh = new Map<string, KeptEntry>();
    for (const entry of changes.flatMap(({ before, after }) => [before, after])) {
      if (!entry || kept.has(entry.sha256)) continue;
      const isMergeBase = written.has(entry.sha256) && sizeOf(entry) <= MAX_TEXT_BYTES;
      if (old.has(entry.sha256) || isMergeBase) fresh.set(entry.sha256, entry);
    }
    if (!exempt) this.requireRoom(log, (name) => kept.get(name) ?? sizeOf(fresh.get(name)));

    try {
      await mkdir(contentsIn(this.folder), { recursive: true, mode: 0o700 });
      const paths = await inBatches([...fresh.values()], (entry) => this.keep(entry));
      const unflushed = paths.length > 0 ? [...paths.flat(), contentsIn(this.folder)] : [];
      return { path: logIn(this.folder), content: Buffer.from(JSON.stringify(log)), unflushed };
    } catch (error) {
      await this.sweep(this.committed);
      throw fileError(error, "the session's undo record");
    }
  }

  /** After `load`. Writes a log for changes that have already been made. */
  async save(log: UndoLog, changes: readonly DraftChange[]): Promise<void> {
    const { path, content, unflushed } = await this.stage(log, changes, { exempt: true });
    await inBatches(unflushed, flush);
    writeWhole(path, content, { flush: true });
    await this.sweep(log);
  }

  /** Drops the contents that a committed log no longer names. It never fails: the next sweep gets what this one left. */
  async sweep(log: UndoLog): Promise<void> {
    const needed = namedBy(log);
    const unused = (await readdir(contentsIn(this.folder)).catch(() => [])).filter((name) => !needed.has(name));
    await inBatches(unused, (name) => unlink(join(contentsIn(this.folder), name)).catch(() => undefined));
  }

  /** Marks the session as closed, and drops those that were closed longest ago once there are too many. */
  async close(): Promise<void> {
    await writeFile(markIn(this.folder), '').catch(ifMissing);
    const home = dirname(this.folder);
    const closed = await inBatches((await readdir(home).catch(ifMissing)) ?? [], async (name) => {
      const mark = await stat(markIn(join(home, name))).catch(ifMissing);
      return mark ? [{ folder: join(home, name), at: Number(mark.mtimeMs) }] : [];
    });
    let used = 0;
    for (const [rank, { folder }] of closed
      .flat()
      .sort((a, b) => b.at - a.at)
      .entries()) {
      used += sum((await contentSizes(folder)).values());
      if (rank >= this.limits.closedSessions || (rank > 0 && used > this.limits.closedBytes))
        await rm(folder, { recursive: true, force: true });
    }
  }

  /** What undos and commands have saved does not count, since nothing that the session could do would free it. */
  private requireRoom(log: UndoLog, sizeOfContent: (sha256: string) => number): void {
    const { sessionBytes, sessionRecords } = this.limits;
    const records = log.records.filter(({ job }) => !job);
    const bytes = sum([...namedBy({ records, undos: [] })].map(sizeOfContent));
    if (bytes <= sessionBytes && records.length <= sessionRecords) return;
    const limit = bytes > sessionBytes ? `${sessionBytes / MIB} MiB` : `${sessionRecords} changed files`;
    throw new DomainError(
      'too_large',
      `This change could not be undone, because undo keeps at most ${limit} for a session.`,
      'Make it in a new session or, if it is too large for any, ask the user.',
    );
  }

  /** Returns the path if it has yet to be flushed. */
  private async keep({ sha256, bytes, file, place, unread }: KeptEntry): Promise<string[]> {
    const path = join(contentsIn(this.folder), sha256);
    const copy = (source: string): Promise<void> => copyFile(source, path, constants.COPYFILE_FICLONE);
    // A leftover may be read-only, since a copy has the mode of its source.
    await unlink(path).catch(ifMissing);
    if (!file || bytes) await writeFile(path, bytes ?? '');
    else if (place === 'runner' || unread) {
      await link(file.path, path).catch(() => (unread ? undefined : copy(file.path)));
      return [];
    } else await (place === 'project' ? withRealFile(file.path, ({ source }) => copy(source)) : copy(file.path));
    return [path];
  }
}

/** Whether a second name of a file still holds what it did when it was made. */
export function isAsLinked(path: string, id: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && [true, false].some((isObject) => unreadId(stats, isObject) === id);
}

function namedBy(log: Pick<UndoLog, 'records' | 'undos'>): Set<string> {
  const { old, written } = contentsOf(log);
  return new Set([...old, ...written]);
}

function logIn(folder: string): string {
  return join(folder, 'log.json');
}

function markIn(folder: string): string {
  return join(folder, 'closed');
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
