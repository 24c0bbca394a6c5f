import type { Author } from '@farhand/protocol';
import { type UndoRecord, isFolder } from '../../edits/undo/undo-log.js';

/** A file's SHA-256 at two times. An absent file has none. */
export interface Passage {
  before?: string;
  after?: string;
}

type Step = Pick<UndoRecord, 'before' | 'after' | 'job' | 'uncertain'>;

/** From the most to the least sure that it is the session's own work. */
const BY_DOUBT: Author[] = ['edit', 'command', 'uncertain', 'mixed'];

/** Tells who wrote a file from the undo logs, which hold every change that a session's edits and commands made. */
export class Authorship {
  private readonly own: Map<string, Step[]>;
  private readonly others: Map<string, Step[]>;

  /** Each session's records are oldest first. */
  constructor(own: UndoRecord[], others: UndoRecord[]) {
    this.own = stepsByPath(own);
    this.others = stepsByPath(others);
  }

  get writtenPaths(): string[] {
    return [...this.own.keys()];
  }

  /** Of a change to one path, or to the two of a rename. */
  of(passages: [path: string, Passage][]): Author {
    const authors = passages.map(([path, passage]) => this.ofPath(path, passage));
    const own = BY_DOUBT.findLast((author) => authors.includes(author));
    if (own) return authors.every((author) => BY_DOUBT.includes(author)) ? own : 'mixed';
    return authors.includes('someone_else') ? 'someone_else' : 'another_session';
  }

  private ofPath(path: string, { before, after }: Passage): Author {
    const steps = this.own.get(path) ?? [];
    if (steps.length === 0)
      return this.others.get(path)?.some((step) => holds(step.after, after)) ? 'another_session' : 'someone_else';
    // Someone else has written if any step begins where the one before it did not end.
    const isUnbroken =
      holds(steps[0]?.before, before) &&
      holds(steps.at(-1)?.after, after) &&
      steps.slice(1).every((step, at) => step.before?.unread ?? holds(steps[at]?.after, step.before?.sha256));
    if (!isUnbroken) return 'mixed';
    if (steps.some(({ uncertain }) => uncertain)) return 'uncertain';
    return steps.some(({ job }) => job) ? 'command' : 'edit';
  }
}

/** A file that was too large to read cannot be compared. */
function holds(state: Step['after'], sha256: string | undefined): boolean {
  return state?.unread ? sha256 !== undefined : state?.sha256 === sha256;
}

function stepsByPath(records: UndoRecord[]): Map<string, Step[]> {
  const steps = new Map<string, Step[]>();
  const add = (path: string, step: Step): unknown => steps.get(path)?.push(step) ?? steps.set(path, [step]);
  for (const record of records.filter((one) => one.repo === undefined && !isFolder(one))) {
    if (record.to === undefined) add(record.path, record);
    else {
      add(record.path, { ...record, after: undefined });
      add(record.to, { ...record, before: undefined });
    }
  }
  return steps;
}
