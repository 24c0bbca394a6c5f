import { clip } from '@farhand/protocol';
import type { DraftChange } from './draft.js';

/** An ordinary edit seldom takes out this many lines and over half of its file. */
const MANY_LINES = 50;
const MAX_NAMED = 8;
const COMMENT = /^[ \t]*\{?(?:\/\/|\/\*|#|<!--|--|;)(.{0,100})$/gm;
/** What a model writes in a comment in place of the lines that it did not repeat. */
const ELISION =
  /^\W*(?:\.\.\.|…)|\b(?:rest|remainder) of (?:the |this |your )?(?:file|code|class|function|implementation)\b|\b(?:rest|remaining|existing|previous|other)\b.*(?:unchanged|the same|omitted|as before|\.\.\.|…)/i;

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
  return [...bytes.toString().matchAll(COMMENT)].filter(([, text = '']) => ELISION.test(text)).length;
}
