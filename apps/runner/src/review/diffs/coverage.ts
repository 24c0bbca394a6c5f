import { ABSENT, type Change, isUnhashed } from '../../git/changes.js';
import type { RawPath } from '../../git/raw-path.js';
import { patches } from './patches.js';

/**
 * Judges whether the diff of a file in some other comparison shows all that a session did to it. It may not: the
 * session may have committed part of its work, or changed a file that was dirty when it began.
 */
export class Coverage {
  private readonly byPath: Map<RawPath, Change>;

  /** `sessionChanges` go from the baseline to the current source, without renames. */
  constructor(sessionChanges: Change[]) {
    this.byPath = new Map(sessionChanges.map((change) => [change.after.path, change]));
  }

  /** The same file's change, ending as the snapshot has it. */
  ownChangeOf({ before, after }: Change): Pick<Change, 'before' | 'after'> {
    return { before, after: this.byPath.get(after.path)?.after ?? after };
  }

  async isCoveredBy(shown: Change, diff: string): Promise<boolean> {
    const left = this.byPath.get(shown.before.path);
    const made = this.byPath.get(shown.after.path);
    if (!left || !made || shown.notice !== undefined || !endsAlike(shown, made)) return false;
    // An attribute can make the repository call a text file binary, and so show none of it.
    if (shown.file.binary && !made.file.binary) return false;
    if (left.before.mode !== made.after.mode && !hasSameModes(shown, left, made)) return false;
    const startsAlike = shown.before.mode === ABSENT ? left.before.mode === ABSENT : shown.before.id === left.before.id;
    if (left !== made) return startsAlike && left.after.mode === ABSENT && made.before.mode === ABSENT;
    if (startsAlike) return true;
    if (made.file.binary) return false;
    for await (const [, own] of patches([made])) return showsEveryLine(diff, own);
    return false;
  }
}

function endsAlike({ after, source }: Change, made: Change): boolean {
  if (after.mode === ABSENT || made.after.mode === ABSENT) return after.mode === made.after.mode;
  return after.id === made.after.id || (source.endsAtWorkingFiles && isUnhashed(after));
}

function hasSameModes({ before, after }: Change, left: Change, made: Change): boolean {
  return before.mode === left.before.mode && after.mode === made.after.mode;
}

/** Whether `diff` adds and removes every line that `own` does. Both end at the same content. */
function showsEveryLine(diff: string, own: string): boolean {
  const shown = changedLines(diff);
  return [...changedLines(own)].every(([line, times]) => (shown.get(line) ?? 0) >= times);
}

/** How often each line is changed. An added one is known by its number, so that a twin elsewhere cannot pass for it. */
function changedLines(diff: string): Map<string, number> {
  const lines = new Map<string, number>();
  let number: number | undefined;
  for (const line of diff.split(/\r?\n/)) {
    if (line.startsWith('diff --git ')) number = undefined;
    else if (line.startsWith('@@ ')) number = Number(/\+(\d+)/.exec(line)?.[1]);
    else if (number === undefined) continue;
    else if (line.startsWith(' ')) number++;
    else if (line.startsWith('+')) lines.set(`${number++}${line}`, 1);
    else if (line.startsWith('-')) lines.set(line, (lines.get(line) ?? 0) + 1);
  }
  return lines;
}
