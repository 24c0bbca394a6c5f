import { clip } from '@farhand/protocol';
import type { DraftChange } from './draft.js';

/** An ordinary edit seldom takes out this many lines and over half of its file. */
const MANY_LINES = 50;
const MAX_NAMED = 8;
/** A comment such as "// ... rest of the file unchanged", which a model writes in place of what it did not repeat. */
const ELISION =
  /^[^\w\n]{1,20}(?:the )?(?:rest of|remainder of|remaining|existing|previous|other|rest)\b.{0,60}(?:unchanged|the same|omitted|as before|\.\.\.|…)/gim;

/** Warns of files that lost most of their lines, or lost some to a comment that stands for them. */
export function shrinkageWarnings(changes: readonly DraftChange[]): string[] {
  const warnings = changes.flatMap(({ path, to = path, before, after }) => {
    if (!before?.bytes || !after?.bytes || after.bytes.length >= before.bytes.length) return [];
    const [had, has] = [countLines(before.bytes), countLines(after.bytes)];
    const isElided = has < had && countElisions(after.bytes) > countElisions(before.bytes);
    if (!isElided && (had - has < MANY_LINES || has * 2 >= had)) return [];
    const how = isElided ? ', and a comment stands for them' : '';
    return `${clip(to, 200)} lost ${had - has} of its ${had} lines${how}. If you meant to keep them, undo this and edit only what changes.`;
  });
  return warnings.slice(0, MAX_NAMED);
}

function countLines(bytes: Buffer): number {
  let count = 0;
  for (let start = 0; start < bytes.length; count++) start = bytes.indexOf('\n', start) + 1 || bytes.length;
  return count;
}

function countElisions(bytes: Buffer): number {
  return bytes.toString().match(ELISION)?.length ?? 0;
}
