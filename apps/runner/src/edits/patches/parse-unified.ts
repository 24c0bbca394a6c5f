import { LINK_MODE, SUBMODULE_MODE } from '../../git/modes.js';
import { gitHeaderName, pathsOfSides, unquote } from './diff-names.js';
import { isFileHeader, parseHunk } from './parse-hunk.js';
import { type FilePatch, type Patch, malformed } from './patch.js';

const EXTENDED_HEADER =
  /^((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|index|(?:dis)?similarity index) (.+)$/s;
const UNSUPPORTED = /^(Binary files .* differ$|GIT binary patch|diff --cc |diff --combined |@@@ )/;

/** Reads a unified diff, with or without Git's extended headers. Text between files, as in a mail, is passed over. */
export function parseUnified(lines: readonly string[]): Patch {
  const files: FilePatch[] = [];
  let underGitHeader = false;
  let fenced = false;
  let miscounts = 0;
  for (let at = 0; at < lines.length;) {
    const line = lines[at] ?? '';
    const file = files.at(-1);
    if (UNSUPPORTED.test(line)) {
      const next = 'Leave that file out, or run git apply as a command.';
      throw malformed('invalid_patch', lines, at, 'belongs to a binary or merge diff', next);
    } else if (line.startsWith('diff --git ') || isFileHeader(lines, at)) {
      underGitHeader = line.startsWith('diff ');
      const header = underGitHeader
        ? parseGitHeader(lines, at)
        : { file: { ...pathsOfSides(line, lines[at + 1] ?? ''), hunks: [] }, end: at + 2 };
      if ((header.file.from ?? header.file.to) === undefined) {
        throw malformed('invalid_patch', lines, at, 'does not tell which file it means', 'Add "---" and "+++" lines.');
      }
      files.push(header.file);
      at = header.end;
    } else if (line.startsWith('@@')) {
      if (!file)
        throw malformed('invalid_patch', lines, at, 'follows no file', 'Put "--- a/path" and "+++ b/path" first.');
      const { hunk, end, miscounted } = parseHunk(lines, at, { underGitHeader, fenced });
      file.hunks.push(hunk);
      if (miscounted) miscounts++;
      at = end;
    } else if (line.startsWith('+++ ')) {
      throw malformed('invalid_hunk', lines, at, 'is not followed by a hunk', 'Add its "@@" line.');
    } else {
      fenced ||= !file && line.startsWith('```');
      at++;
    }
  }
  const warnings =
    miscounts > 0 ? [`The line counts of ${miscounts} hunk(s) were wrong, so their lines were used.`] : [];
  return { format: 'unified', files, warnings };
}

function parseGitHeader(lines: readonly string[], start: number): { file: FilePatch; end: number } {
  const fields = new Map<string, string>();
  let end = start + 1;
  for (let match; (match = EXTENDED_HEADER.exec(lines[end] ?? '')); end++) fields.set(match[1] ?? '', match[2] ?? '');
  const hasSides = lines[end]?.startsWith('--- ') === true && lines[end + 1]?.startsWith('+++ ') === true;
  const sides = hasSides ? pathsOfSides(lines[end] ?? '', lines[end + 1] ?? '') : undefined;

  const [ids = '', sameMode] = fields.get('index')?.split(' ') ?? [];
  const newMode = fields.get('new mode') ?? fields.get('new file mode');
  const mode = newMode ?? fields.get('deleted file mode') ?? sameMode;
  if (mode === SUBMODULE_MODE) {
    throw malformed('invalid_patch', lines, start, 'changes a submodule', 'Leave it out, and use a git command.');
  }
  const name = gitHeaderName(lines[start] ?? '');
  const pathOf = (side: 'from' | 'to', absentWith: string): string | undefined => {
    if (fields.has(absentWith) || (sides && sides[side] === undefined)) return undefined;
    const moved = fields.get(`rename ${side}`) ?? fields.get(`copy ${side}`);
    return moved === undefined ? (name ?? sides?.[side]) : unquote(moved);
  };
  const file = {
    from: pathOf('from', 'new file mode'),
    to: pathOf('to', 'deleted file mode'),
    hunks: [],
    copy: fields.has('copy from'),
    link: mode === LINK_MODE,
    executable: newMode === undefined ? undefined : (parseInt(newMode, 8) & 0o100) !== 0,
    blob: /^[\da-f]{7,}/.exec(ids)?.[0],
  };
  const isBare = fields.size === 0 && !isFileHeader(lines, end) && !lines[end]?.startsWith('@@');
  if (isBare || (hasSides && !isFileHeader(lines, end) && /^[-+ ]/.test(lines[end + 2] ?? ''))) {
    throw malformed('invalid_hunk', lines, start, 'is not followed by a hunk', 'Add its "@@" line.');
  }
  return { file, end: hasSides ? end + 2 : end };
}
