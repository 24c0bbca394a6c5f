import { DomainError } from '@farhand/protocol';
import { type BigIntStats, statSync } from 'node:fs';
import { constants, copyFile, readFile, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileError, ifMissing } from '../../files/file-errors.js';
import { flush } from '../../files/flush.js';
import { link, mkdir, readRecord, readdir, stat, unlink, writeFile } from '../../files/quick-fs.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import type { DraftChange } from '../draft.js';
import { sizeOf } from '../entry.js';
import { MAX_TEXT_BYTES } from '../text/edit-text.js';
import { append, truncate } from '../transaction/addition.js';
import { hashOf, sha256Of } from '../transaction/disk.js';
import { withRealFile } from '../transaction/real-file.js';
import type { Addition } from '../transaction/steps.js';
import {
  type LogFile,
  MAX_FRAME_CONTENTS_BYTES,
  frameOf,
  isMostlyUnused,
  readContent,
  readLog,
  writeLog,
} from './log-file.js';
import { LogState, type Place } from './log-state.js';
import { type KeptEntry, UndoLog, contentsOf, emptyLog, unreadId } from './undo-log.js';

const MIB = 1024 * 1024;
const LIMITS = { sessionBytes: 1024 * MIB, sessionRecords: 20_000, closedBytes: 512 * MIB, closedSessions: 500 };
/** A larger content gets a file of its own, which is never copied when the log is written anew. */
const MAX_INLINE_BYTES = 128 * 1024;
const IDLE_MS = 15 * 60_000;

/** The logs that were written lately, by folder. Only a writer enters one, since a reader may see an unfinished change. */
const inUse = new Map<string, { file: LogFile; idle: NodeJS.Timeout }>();

/** An edit gives the folders that it makes. An undo or a command gives the whole log as it is to be. */
export type Update = { madeFolders: string[] } | { log: UndoLog };

/**
 * One session's undo log and the contents that it names, on the runner's disk. Use it inside `project.write`.
 * Nothing of an open session is ever dropped: a change that it could not keep is refused instead.
 */
export class UndoStore {
  private readonly folder: string;
  private file?: LogFile;
  private older?: LogState;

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
    const logs = await inBatches(names, (name) => statLog(join(stateDir, 'undo', name)));
    return names.filter((_, at) => (logs[at]?.mtimeMs ?? 0) >= time);
  }

  async exists(): Promise<boolean> {
    return (await statLog(this.folder)) !== undefined;
  }

  /** The size of each content that is here. */
  async sizes(): Promise<Map<string, number>> {
    return new Map([...(await this.state()).places].map(([name, { size }]) => [name, size]));
  }

  async load(): Promise<UndoLog> {
    return (await this.state()).log();
  }

  /** For a merge. A content too large to hold counts as absent. */
  async content(sha256: string): Promise<Buffer | undefined> {
    const path = join(contentsIn(this.folder), sha256);
    const stats = await stat(path).catch(ifMissing);
    const bytes =
      (await this.inline(sha256)) ?? (stats && stats.size <= MAX_TEXT_BYTES ? await readFile(path) : undefined);
    return bytes && hashOf(bytes) === sha256 ? bytes : undefined;
  }

  /** The entry with its content, if that is here and whole. A file's stays on the disk, as an undo may restore many. */
  async restorable(state: KeptEntry): Promise<KeptEntry | undefined> {
    if (state.link) return this.content(state.sha256).then((bytes) => bytes && { ...state, bytes });
    const path = join(contentsIn(this.folder), state.sha256);
    const bytes = await this.inline(state.sha256);
    // The next sweep removes this copy.
    if (bytes) await this.keep({ sha256: state.sha256, bytes }).catch(failedToKeep);
    const isWhole = state.unread
      ? isAsLinked(path, state.sha256)
      : (bytes ? hashOf(bytes) : await sha256Of(path).catch(ifMissing)) === state.sha256;
    if (!isWhole) return undefined;
    return { ...state, file: { path, size: Number((await stat(path)).size) } };
  }

  /**
   * Enters changes with what the log needs of their contents, by an addition that `commit` makes. Only an edit is held
   * to the limits, or a session that had reached them could not be taken back.
   */
  async enter(
    changes: readonly DraftChange[],
    update: Update,
    commit: (record: Addition) => Promise<void>,
  ): Promise<void> {
    const file = await this.writable().catch(failedToKeep);
    const { state } = file;
    const body =
      'log' in update ? { log: UndoLog.parse(update.log) } : { edit: { ...state.records.plan(changes), ...update } };
    const fresh = neededOf(changes, body.log ?? { records: [...body.edit.continued, ...body.edit.added], undos: [] });
    for (const name of fresh.keys()) if (state.places.has(name)) fresh.delete(name);
    if (body.edit) this.requireRoom(state.usageAfter(body.edit, (name) => sizeOf(fresh.get(name))));

    const inline = inlineOf(fresh);
    const apart = [...fresh.values()].filter(({ sha256 }) => !inline.has(sha256));
    const kept = await inBatches(apart, (entry) => this.keep(entry)).catch(async (error: unknown) => {
      await this.sweep(state);
      return failedToKeep(error);
    });
    const { bytes, places } = frameOf(body, inline, file.size);
    for (const entry of apart) places.set(entry.sha256, { size: sizeOf(entry) });
    const unflushed = apart.length > 0 ? [...kept.flat(), contentsIn(this.folder)] : [];
    await commit({ path: logIn(this.folder), head: file.head, at: file.size, content: bytes, unflushed });

    file.size += bytes.length;
    if (body.log) file.state = new LogState(body.log, new Map([...state.places, ...places]));
    const unused = body.edit ? state.apply(body.edit, places) : [];
    const wasInUse = this.markInUse(file);
    await (body.edit && wasInUse ? this.drop(unused) : this.sweep(file.state));
  }

  /** Writes a log for changes that have already been made. */
  save(log: UndoLog, changes: readonly DraftChange[]): Promise<void> {
    return this.enter(changes, { log }, async (record) => {
      await inBatches(record.unflushed, flush);
      await append(record);
    });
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
      used += sum((await contentSizes(folder)).values()) + Number((await statLog(folder))?.size ?? 0);
      if (rank >= this.limits.closedSessions || (rank > 0 && used > this.limits.closedBytes))
        await rm(folder, { recursive: true, force: true });
    }
  }

  /** The file as it is now, if there is one. It is read only if it is not as it was last seen. */
  private async current(): Promise<LogFile | undefined> {
    const stats = await stat(logIn(this.folder)).catch(ifMissing);
    if (!stats) return undefined;
    const known = [inUse.get(this.folder)?.file, this.file].find(
      (file) => file?.ino === stats.ino && file.size + file.tornBytes === Number(stats.size),
    );
    return (this.file = known ?? (await readLog(logIn(this.folder), await placesApart(this.folder))));
  }

  private async state(): Promise<LogState> {
    return (await this.current())?.state ?? (this.older ??= await olderState(this.folder));
  }

  private async writable(): Promise<LogFile> {
    const file = await this.current();
    // Recovery would take what a crash left for later additions.
    if (file?.tornBytes) {
      await truncate({ path: logIn(this.folder), at: file.size });
      file.tornBytes = 0;
    }
    if (file && !isMostlyUnused(file)) return file;
    // On a disk too full for a second copy, the first can still grow.
    if (file) return writeLog(logIn(this.folder), file.state).catch(async () => (await this.current()) ?? file);
    await mkdir(contentsIn(this.folder), { recursive: true, mode: 0o700 });
    const made = await writeLog(logIn(this.folder), await this.state());
    await flush(dirname(this.folder));
    await unlink(olderLogIn(this.folder)).catch(ifMissing);
    return made;
  }

  /** Returns whether it was so already. */
  private markInUse(file: LogFile): boolean {
    const { folder } = this;
    const earlier = inUse.get(folder);
    inUse.set(folder, { file, idle: earlier?.idle.refresh() ?? forgetLater(folder) });
    return earlier !== undefined;
  }

  private async inline(sha256: string): Promise<Buffer | undefined> {
    const { at, size = 0 } = (await this.state()).places.get(sha256) ?? {};
    return at === undefined ? undefined : readContent(logIn(this.folder), at, size);
  }

  /** Drops every file that a committed log does not need, such as what a crash left. */
  private async sweep({ places }: LogState): Promise<void> {
    const names = await readdir(contentsIn(this.folder)).catch(() => []);
    await this.drop(names.filter((name) => !places.has(name) || places.get(name)?.at !== undefined));
  }

  /** It never fails: the next sweep gets what it left. */
  private async drop(names: string[]): Promise<void> {
    await inBatches(names, (name) => unlink(join(contentsIn(this.folder), name)).catch(() => undefined));
  }

  private requireRoom({ bytes, records }: { bytes: number; records: number }): void {
    const { sessionBytes, sessionRecords } = this.limits;
    if (bytes <= sessionBytes && records <= sessionRecords) return;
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

/** The entries of these changes whose contents the records need. */
function neededOf(changes: readonly DraftChange[], log: Pick<UndoLog, 'records' | 'undos'>): Map<string, KeptEntry> {
  const { old, written } = contentsOf(log);
  const needed = new Map<string, KeptEntry>();
  for (const entry of changes.flatMap(({ before, after }) => [before, after])) {
    const isMergeBase = entry && written.has(entry.sha256) && sizeOf(entry) <= MAX_TEXT_BYTES;
    if (entry && (old.has(entry.sha256) || isMergeBase)) needed.set(entry.sha256, entry);
  }
  return needed;
}

/** The contents that go into the log's own file. */
function inlineOf(entries: Map<string, KeptEntry>): Map<string, Buffer> {
  const inline = new Map<string, Buffer>();
  let room = MAX_FRAME_CONTENTS_BYTES;
  for (const [name, { bytes }] of entries)
    if (bytes && bytes.length <= MAX_INLINE_BYTES && (room -= bytes.length) >= 0) inline.set(name, bytes);
  return inline;
}

function failedToKeep(error: unknown): never {
  throw fileError(error, "the session's undo record");
}

function forgetLater(folder: string): NodeJS.Timeout {
  return setTimeout(() => inUse.delete(folder), IDLE_MS).unref();
}

/** Format 1 kept a log as one JSON text, and every content in a file of its own. The next change converts it. */
async function olderState(folder: string): Promise<LogState> {
  const text = await readRecord(olderLogIn(folder)).catch(ifMissing);
  return new LogState(text === undefined ? emptyLog() : UndoLog.parse(JSON.parse(text)), await placesApart(folder));
}

async function placesApart(folder: string): Promise<Map<string, Place>> {
  return new Map([...(await contentSizes(folder))].map(([name, size]) => [name, { size }]));
}

async function statLog(folder: string): Promise<BigIntStats | undefined> {
  return (await stat(logIn(folder)).catch(ifMissing)) ?? stat(olderLogIn(folder)).catch(ifMissing);
}

function logIn(folder: string): string {
  return join(folder, 'log');
}

function olderLogIn(folder: string): string {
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
  // A reader holds no lock, so a sweep may take a file from under it.
  const sizes = await inBatches(names, async (name): Promise<[string, number][]> => {
    const stats = await stat(join(contentsIn(folder), name)).catch(ifMissing);
    return stats ? [[name, Number(stats.size)]] : [];
  });
  return new Map(sizes.flat());
}

function sum(numbers: Iterable<number>): number {
  return [...numbers].reduce((total, number) => total + number, 0);
}
