import { DomainError } from '@farhand/protocol';
import { type FilePatch, type Hunk, type HunkLine, type Patch, hunkLine, malformed, unsigned } from './patch.js';

const FILE_HEADER = /^\*\*\* (Add|Delete|Update) File:(.*)$/s;
const MOVE = '*** Move to:';

/** Reads the lines after `*** Begin Patch`, which is at `begin`. */
export function parseCodex(lines: readonly string[], begin: number): Patch {
  const end = lines.findLastIndex((line) => line.trim() === '*** End Patch');
  if (end < begin) {
    const message = 'The patch has no "*** End Patch" line, so it may have been cut short.';
    throw new DomainError('invalid_patch', message, 'Send it whole.');
  }
  const files: FilePatch[] = [];
  for (let at = begin + 1; at < end; at++) {
    // Patches that were joined keep their markers.
    if (/^(\*\*\* (Begin|End) Patch)?\s*$/.test(lines[at] ?? '')) continue;
    const [, action, name = ''] = FILE_HEADER.exec(lines[at] ?? '') ?? [];
    const path = name.trim();
    if (path === '') {
      const next = 'Use "*** Add File: path", "*** Update File: path" or "*** Delete File: path".';
      throw malformed('invalid_patch', lines, at, 'does not begin a file', next);
    }
    if (action === 'Delete') {
      files.push({ from: path, hunks: [] });
      continue;
    }
    let next = at + 1;
    while (next < end && !/^\*\*\* (\w+ File:|End Patch)/.test(lines[next] ?? '')) next++;
    let stop = next;
    while (lines[stop - 1] === '') stop--;
    files.push(action === 'Add' ? addition(path, lines, at + 1, stop) : update(path, lines, at + 1, stop));
    at = next - 1;
  }
  return { format: 'codex', files, warnings: [] };
}

function addition(path: string, lines: readonly string[], start: number, stop: number): FilePatch {
  const added = lines.slice(start, stop).map((line, index): HunkLine => {
    if (line === '' || line.startsWith('+')) return { sign: '+', text: line.slice(1) };
    throw malformed('invalid_hunk', lines, start + index, 'is in an added file', 'Begin each of its lines with "+".');
  });
  return { to: path, hunks: [{ lines: added, anchors: [] }] };
}

function update(path: string, lines: readonly string[], start: number, stop: number): FilePatch {
  const moved = lines[start]?.startsWith(MOVE) ? lines[start].slice(MOVE.length).trim() : undefined;
  const hunks: Hunk[] = [];
  let hunk: Hunk = { lines: [], anchors: [] };
  const close = (): void => {
    if (hunk.lines.length === 0) return;
    hunks.push(hunk);
    hunk = { lines: [], anchors: [] };
  };
  let blanks = 0;
  for (let at = moved === undefined ? start : start + 1; at < stop; at++) {
    const line = lines[at] ?? '';
    if (line === '') {
      blanks++;
      continue;
    }
    if (line.startsWith('@@')) {
      close();
      const anchor = line.replace(/^@@(?: -\d[\d,]* \+\d[\d,]* @@)? ?/, '');
      if (!['', '@@'].includes(anchor.trim())) hunk.anchors.push(anchor);
    } else if (line.trimEnd() === '*** End of File') {
      hunk.atEnd = true;
      close();
    } else if (line.startsWith('\\')) {
      Object.assign(hunk.lines.at(-1) ?? {}, { unterminated: true });
    } else {
      const parsed = hunkLine(line);
      if (!parsed) throw unsigned(lines, at);
      // Empty lines are context inside a hunk, and mere spacing around one.
      for (; blanks > 0 && hunk.lines.length > 0; blanks--) hunk.lines.push({ sign: ' ', text: '' });
      hunk.lines.push(parsed);
    }
    blanks = 0;
  }
  close();
  if (hunks.length === 0 && !moved) {
    throw malformed('invalid_hunk', lines, start - 1, 'has no hunk', 'Add "@@" and the lines to change.');
  }
  return { from: path, to: moved === '' ? path : (moved ?? path), hunks };
}
