import { DomainError } from '@farhand/protocol';
import { withLf } from '../text/lines.js';
import { parseCodex } from './parse-codex.js';
import { parseUnified } from './parse-unified.js';
import type { Patch } from './patch.js';

const MAX_FILES = 64;
const MAX_HUNKS = 256;
const MAX_ANCHORS = 8;
const FIRST_HEADER = /^(?:[ \t]*(\*\*\* Begin Patch)|diff --git |--- |@@)[^\n]*/m;

/** Whichever format's header comes first decides, so a patch in one may quote the other. */
export function parsePatch(given: string): Patch {
  const text = given.replace(/^\ufeff/, '');
  const header = FIRST_HEADER.exec(text);
  // CRLF on a header means that the patch itself was saved so. Elsewhere it belongs to the file's lines.
  const lines = (header?.[0].endsWith('\r') ? withLf(text) : text).replace(/\n$/, '').split('\n');
  const begin = lines.findIndex((line) => line.trim() === '*** Begin Patch');
  const patch = header?.[1] !== undefined && begin >= 0 ? parseCodex(lines, begin) : parseUnified(lines);

  if (patch.files.length === 0) {
    const next = 'Send a unified diff, or a patch between "*** Begin Patch" and "*** End Patch".';
    throw new DomainError('invalid_patch', 'The patch names no file.', next);
  }
  if (patch.files.length > MAX_FILES || patch.files.some(({ hunks }) => hunks.length > MAX_HUNKS)) {
    const message = `The patch has over ${MAX_FILES} files, or over ${MAX_HUNKS} hunks for one.`;
    throw new DomainError('patch_too_large', message, 'Split it.');
  }
  if (patch.files.some(({ hunks }) => hunks.some(({ anchors }) => anchors.length > MAX_ANCHORS))) {
    throw new DomainError('invalid_hunk', `A hunk has over ${MAX_ANCHORS} "@@" lines.`, 'Keep the nearest ones.');
  }
  return patch;
}
