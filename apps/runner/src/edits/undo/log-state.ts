import { jsonBytes } from '@farhand/protocol';
import { type RecordChanges, RecordList } from './record-list.js';
import { type UndoLog, type UndoRecord, contentsOf } from './undo-log.js';

/** What naming one content takes in the log's file. */
const NAME_BYTES = 80;

export type Edit = RecordChanges & { madeFolders: string[] };

/** A content lies in the log's file, `at` that offset, or else in a file of its own. */
export interface Place {
  size: number;
  at?: number;
}

/** A session's log in memory, with running totals, so that an edit never has to go through it. */
export class LogState {
  readonly records: RecordList;
  /** The contents that the log names and has. */
  readonly places = new Map<string, Place>();
  private readonly madeFolders: Set<string>;
  private readonly rest: Omit<UndoLog, 'records' | 'madeFolders'>;
  private readonly uses = new Uses();
  /** What undos and commands have saved counts towards no limit, since nothing that the session could do would free it. */
  private readonly editUses = new Uses();
  private editRecords = 0;
  private bytes: number;

  constructor(log: UndoLog, places: ReadonlyMap<string, Place>) {
    const { records, madeFolders, ...rest } = log;
    this.records = new RecordList(records);
    this.madeFolders = new Set(madeFolders);
    this.rest = rest;
    this.bytes = jsonBytes(log);
    this.count([...rest.undos.flat(), ...records.filter(({ job }) => job)], places, { ofEdits: false });
    this.count(
      records.filter(({ job }) => !job),
      places,
      { ofEdits: true },
    );
  }

  /** About what its file would take if it were written anew. */
  get liveBytes(): number {
    return this.bytes;
  }

  log(): UndoLog {
    return { ...this.rest, records: this.records.all(), madeFolders: [...this.madeFolders] };
  }

  /** What the session's edits would hold after this one, which brings contents of these sizes. */
  usageAfter(edit: Edit, sizeOfFresh: (name: string) => number): { bytes: number; records: number } {
    const steps = new Map<string, number>();
    for (const name of namesOf(this.records.endedBy(edit))) steps.set(name, (steps.get(name) ?? 0) - 1);
    for (const name of namesOf([...edit.continued, ...edit.added])) steps.set(name, (steps.get(name) ?? 0) + 1);
    return {
      bytes: this.editUses.bytesAfter(steps, (name) => this.places.get(name)?.size ?? sizeOfFresh(name)),
      records: this.editRecords + edit.added.length - edit.dropped.length,
    };
  }

  /** Returns the contents with files of their own that are no longer needed. */
  apply(edit: Edit, fresh: ReadonlyMap<string, Place>): string[] {
    const [ended, begun] = [this.records.endedBy(edit), [...edit.continued, ...edit.added]];
    this.records.apply(edit);
    this.count(begun, fresh, { ofEdits: true });
    this.editRecords -= ended.length;
    this.bytes += jsonBytes(begun) - jsonBytes(ended);
    for (const folder of edit.madeFolders) {
      if (!this.madeFolders.has(folder)) this.bytes += jsonBytes(folder);
      this.madeFolders.add(folder);
    }
    const unused: string[] = [];
    for (const name of namesOf(ended)) {
      this.editUses.remove(name);
      const place = this.uses.remove(name) && this.places.get(name);
      if (!place) continue;
      this.places.delete(name);
      if (place.at === undefined) unused.push(name);
      else this.bytes -= place.size + NAME_BYTES;
    }
    return unused;
  }

  private count(records: UndoRecord[], places: ReadonlyMap<string, Place>, { ofEdits }: { ofEdits: boolean }): void {
    if (ofEdits) this.editRecords += records.length;
    for (const name of namesOf(records)) {
      const place = this.places.has(name) ? undefined : places.get(name);
      if (place) this.places.set(name, place);
      if (place?.at !== undefined) this.bytes += place.size + NAME_BYTES;
      const size = this.places.get(name)?.size ?? 0;
      this.uses.add(name, size);
      if (ofEdits) this.editUses.add(name, size);
    }
  }
}

/** How many records name each content, and the size of those contents together. */
class Uses {
  private readonly contents = new Map<string, { count: number; size: number }>();
  private bytes = 0;

  add(name: string, size: number): void {
    const use = this.contents.get(name) ?? { count: 0, size };
    if (use.count++ === 0) this.bytes += size;
    this.contents.set(name, use);
  }

  /** Whether that was its last use. */
  remove(name: string): boolean {
    const use = this.contents.get(name);
    if (!use || --use.count > 0) return false;
    this.bytes -= use.size;
    return this.contents.delete(name);
  }

  /** With each count moved by its step. */
  bytesAfter(steps: ReadonlyMap<string, number>, sizeOf: (name: string) => number): number {
    let { bytes } = this;
    for (const [name, step] of steps) {
      const use = this.contents.get(name);
      if (!use) bytes += sizeOf(name);
      else if (use.count + step === 0) bytes -= use.size;
    }
    return bytes;
  }
}

/** A content is listed once for each record that needs it. */
function namesOf(records: UndoRecord[]): string[] {
  return records.flatMap((record) => {
    const { old, written } = contentsOf({ records: [record], undos: [] });
    return [...old, ...written];
  });
}
