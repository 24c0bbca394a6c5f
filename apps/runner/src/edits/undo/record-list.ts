import type { DraftChange } from '../draft.js';
import { type Entry, sameContent, sameEntry } from '../entry.js';
import { withExecutable } from '../transaction/steps.js';
import { type UndoRecord, pathsOf, stateOf } from './undo-log.js';

/** What an edit does to a session's records. */
export interface RecordChanges {
  /** Paths whose last record goes, since the file is as it was before it. */
  dropped: string[];
  /** Each takes the place of its path's last record. */
  continued: UndoRecord[];
  added: UndoRecord[];
}

/** A session's records, in which an edit costs the same however many there are. */
export class RecordList {
  /** By number, oldest first. */
  private readonly records = new Map<number, UndoRecord>();
  private readonly numbersByPath = new Map<string, number[]>();
  private count = 0;

  constructor(records: UndoRecord[]) {
    for (const record of records) this.add(record);
  }

  all(): UndoRecord[] {
    return [...this.records.values()];
  }

  /** Each path is in at most one of the changes. */
  plan(changes: readonly DraftChange[]): RecordChanges {
    const planned: RecordChanges = { dropped: [], continued: [], added: [] };
    for (const { path, to, before, after } of changes) {
      const last = this.records.get(this.lastNumber(path));
      const continues = last && !last.job && last.to === undefined && to === undefined && isAsLeft(before, last.after);
      const left = stateOf(to === undefined ? asWrittenOver(before, after) : after);
      if (!continues) planned.added.push({ path, to, before: stateOf(before), after: left, at: Date.now() });
      else if (sameEntry(last.before, left)) planned.dropped.push(path);
      else planned.continued.push({ ...last, after: left });
    }
    return planned;
  }

  /** The records that these changes would remove or replace. */
  endedBy({ dropped, continued }: RecordChanges): UndoRecord[] {
    const paths = [...dropped, ...continued.map(({ path }) => path)];
    return paths.flatMap((path) => this.records.get(this.lastNumber(path)) ?? []);
  }

  apply({ dropped, continued, added }: RecordChanges): void {
    for (const path of dropped) {
      const numbers = this.numbersByPath.get(path) ?? [];
      this.records.delete(numbers.pop() ?? -1);
      if (numbers.length === 0) this.numbersByPath.delete(path);
    }
    for (const record of continued) this.records.set(this.lastNumber(record.path), record);
    for (const record of added) this.add(record);
  }

  private add(record: UndoRecord): void {
    const number = this.count++;
    this.records.set(number, record);
    for (const path of pathsOf(record)) {
      const numbers = this.numbersByPath.get(path);
      if (numbers) numbers.push(number);
      else this.numbersByPath.set(path, [number]);
    }
  }

  private lastNumber(path: string): number {
    return this.numbersByPath.get(path)?.at(-1) ?? -1;
  }
}

export function recordsOf(changes: readonly DraftChange[], earlier: UndoRecord[] = []): UndoRecord[] {
  const list = new RecordList(earlier);
  list.apply(list.plan(changes));
  return list.all();
}

/** A file that the session made has no mode on record, as the umask chose it. */
function isAsLeft(entry: Entry | undefined, left: Entry | undefined): boolean {
  return sameContent(entry, left) && (left?.mode === undefined || left.mode === entry?.mode);
}

/** A file that one call deletes and makes again takes on the old one's mode. */
function asWrittenOver(before: Entry | undefined, after: Entry | undefined): Entry | undefined {
  if (!after || after.link || before?.mode === undefined) return after;
  return { ...after, mode: after.mode ?? withExecutable(before.mode, after.executable) };
}
