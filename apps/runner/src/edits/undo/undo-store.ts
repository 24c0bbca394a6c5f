import { DomainError, sha256Hex } from '@farhand/protocol';
import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileError, ifMissing } from '../../files/file-errors.js';
import { flush } from '../../files/flush.js';
import { mkdir, readRecord, stat, unlink } from '../../files/quick-fs.js';
import { inBatches } from '../../pacing/batches.js';
import type { Project } from '../../projects/project.js';
import type { DraftChange } from '../draft.js';
import { sizeOf } from '../entry.js';
import { MAX_TEXT_BYTES } from '../text/edit-text.js';
import { append, truncate } from '../transaction/addition.js';
import { sha256Of } from '../transaction/disk.js';
import type { Addition } from '../transaction/steps.js';
import { KeptContents, isAsLinked } from './kept-contents.js';
import {
  type LogFile,
  MAX_FRAME_CONTENTS_BYTES,
  frameOf,
  isMostlyUnused,
  readContent,
  readLog,
  writeLog,
} from './log-file.js';
import { LogState } from './log-state.js';
import { closeFolder, logIn, olderLogIn, statLog, undoFolder } from './undo-folders.js';
import { type KeptEntry, UndoLog, contentsOf, emptyLog } from './undo-log.js';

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
  private readonly contents: KeptContents;
  private file?: LogFile;
  private older?: LogState;

  constructor(
    project: Pick<Project, 'stateDir'>,
    sessionId: string,
    private readonly limits = LIMITS,
  ) {
    this.folder = undoFolder(project, sessionId);
    this.contents = new KeptContents(this.folder);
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
    const path = this.contents.pathOf(sha256);
    const stats = await stat(path).catch(ifMissing);
    const bytes =
      (await this.inline(sha256)) ?? (stats && stats.size <= MAX_TEXT_BYTES ? await readFile(path) : undefined);
    return bytes && sha256Hex(bytes) === sha256 ? bytes : undefined;
  }

  /** The entry with its content, if that is here and whole. A file's stays on the disk, as an undo may restore many. */
  async restorable(state: KeptEntry): Promise<KeptEntry | undefined> {
    if (state.link) return this.content(state.sha256).then((bytes) => bytes && { ...state, bytes });
    const path = this.contents.pathOf(state.sha256);
    const bytes = await this.inline(state.sha256);
    // The next sweep removes this copy.
    if (bytes) await this.contents.keep({ sha256: state.sha256, bytes }).catch(failedToKeep);
    const isWhole = state.unread
      ? isAsLinked(path, state.sha256)
      : (bytes ? sha256Hex(bytes) : await sha256Of(path).catch(ifMissing)) === state.sha256;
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
    const kept = await inBatches(apart, (entry) => this.contents.keep(entry)).catch(async (error: unknown) => {
      await this.contents.sweep(state.places);
      return failedToKeep(error);
    });
    const { bytes, places } = frameOf(body, inline, file.size);
    for (const entry of apart) places.set(entry.sha256, { size: sizeOf(entry) });
    const unflushed = apart.length > 0 ? [...kept.flat(), this.contents.dir] : [];
    await commit({ path: logIn(this.folder), head: file.head, at: file.size, content: bytes, unflushed });

    file.size += bytes.length;
    if (body.log) file.state = new LogState(body.log, new Map([...state.places, ...places]));
    const unused = body.edit ? state.apply(body.edit, places) : [];
    const wasInUse = this.markInUse(file);
    await (body.edit && wasInUse ? this.contents.drop(unused) : this.contents.sweep(file.state.places));
  }

  /** Writes a log for changes that have already been made. */
  save(log: UndoLog, changes: readonly DraftChange[]): Promise<void> {
    return this.enter(changes, { log }, async (record) => {
      await inBatches(record.unflushed, flush);
      await append(record);
    });
  }

  /** Its log then counts among those of closed sessions, of which the oldest go. */
  close(): Promise<void> {
    return closeFolder(this.folder, this.limits);
  }

  /** The file as it is now, if there is one. It is read only if it is not as it was last seen. */
  private async current(): Promise<LogFile | undefined> {
    const stats = await stat(logIn(this.folder)).catch(ifMissing);
    if (!stats) return undefined;
    const known = [inUse.get(this.folder)?.file, this.file].find(
      (file) => file?.ino === stats.ino && file.size + file.tornBytes === Number(stats.size),
    );
    return (this.file = known ?? (await readLog(logIn(this.folder), await this.contents.places())));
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
    await mkdir(this.contents.dir, { recursive: true, mode: 0o700 });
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
  return new LogState(
    text === undefined ? emptyLog() : UndoLog.parse(JSON.parse(text)),
    await new KeptContents(folder).places(),
  );
}
