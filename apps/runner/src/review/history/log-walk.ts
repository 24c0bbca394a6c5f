import { DomainError, type TracedLines, escapeRegex } from '@farhand/protocol';
import { randomUUID } from 'node:crypto';
import { StringDecoder } from 'node:string_decoder';
import { Git, TRUE_OBJECTS } from '../../git/git.js';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const FIELDS = ['%H', '%h', '%P', '%D', '%an', '%ae', '%aI', '%s', '%b'];

/** These keep the output the same, whatever the repository's settings. */
const PLAIN = ['--encoding=UTF-8', '--no-color', '--no-notes', '--no-mailmap', '--decorate=short', '--root'];

/** Which commits are wanted. `path` is from the project's root. */
export interface Selection {
  head: string;
  path?: string;
  /** The path is a file, whose renames are followed. */
  follows: boolean;
  text?: string;
  ignoreCase: boolean;
  lines?: TracedLines;
}

/** A commit as Git printed it, with nothing masked or hidden yet. */
export interface LogEntry {
  hash: string;
  shortHash: string;
  parent?: string;
  refs: string[];
  authorName: string;
  authorEmail: string;
  date: string;
  subject: string;
  body: string;
  /** The files that made Git pick it, if it was asked to name them. */
  files: { path: string; from?: string }[];
  /** What it did to the lines that are traced. */
  patch: string;
}

/**
 * Hands over commits, newest first, until `visit` returns false. The caller pages them: Git's own `--skip` counts
 * commits before `-S` and `--follow` have picked them, and would count those that only secret files gave.
 */
export async function walkLog(
  root: string,
  selection: Selection,
  deadline: AbortSignal,
  visit: (entry: LogEntry) => boolean,
): Promise<'ended' | 'stopped' | 'timeout'> {
  // No message or file can hold this, and so pose as a commit.
  const boundary = randomUUID();
  const enough = new AbortController();
  const decoder = new StringDecoder();
  let pending = '';
  const take = (record: string): void => {
    const entry = enough.signal.aborted ? undefined : parse(record, selection);
    if (entry && !visit(entry)) enough.abort();
  };
  const onOutput = (chunk: Buffer): void => {
    const text = decoder.write(chunk);
    const mayEnd = (pending.slice(-boundary.length) + text).includes(boundary);
    pending += text;
    if (!mayEnd) return;
    const records = pending.split(boundary);
    pending = records.pop() ?? '';
    records.forEach(take);
  };

  const git = new Git(root, { signal: AbortSignal.any([deadline, enough.signal]), env: TRUE_OBJECTS });
  const args = ['log', ...PLAIN, `--format=${boundary}${FIELDS.join('%x00')}%x00`, ...flagsFor(selection)];
  let isWhole = true;
  try {
    await git.run(args, { onOutput, maxBytes: MAX_OUTPUT_BYTES, env: { GIT_FLUSH: '1' } });
  } catch (error) {
    if (!enough.signal.aborted && !(deadline.aborted && error instanceof DomainError)) throw error;
    isWhole = false;
  }
  // Half a patch cannot be told from a whole one.
  if (isWhole || !selection.lines) take(pending);
  return enough.signal.aborted ? 'stopped' : isWhole ? 'ended' : 'timeout';
}

function flagsFor({ head, path, follows, text, ignoreCase, lines }: Selection): string[] {
  if (lines && path !== undefined) {
    const range = `${lines.start},${lines.end}:${path}`;
    return ['--no-follow', '--no-relative', '--find-renames', '--src-prefix=a/', '--dst-prefix=b/', '-L', range, head];
  }
  return [
    follows ? '--follow' : '--no-follow',
    ...(follows || text !== undefined ? ['-z', '--name-status', '--relative', '--find-renames'] : []),
    ...(text === undefined ? [] : pickaxe(text, ignoreCase)),
    head,
    '--',
    ...(path === undefined ? [] : [path]),
  ];
}

/** The text as files may hold it: with either line ending, and its accents in either Unicode form. */
function pickaxe(text: string, ignoreCase: boolean): string[] {
  const endings = ['\n', '\r\n'].map((ending) => text.replace(/\r?\n/g, ending));
  // Git runs in the C locale, where it ignores the case of ASCII letters only.
  const cases = ignoreCase && /[^\0-\x7f]/.test(text) ? endings.flatMap(inEachCase) : endings;
  const forms = [...new Set(cases.flatMap((form) => [form, form.normalize('NFC'), form.normalize('NFD')]))];
  // A regex in parentheses, so that no text can look like an option.
  const sought =
    forms.length > 1 || text.startsWith('-')
      ? ['--pickaxe-regex', '-S', `(${forms.map(escapeRegex).join('|')})`]
      : ['-S', text];
  return [...sought, ...(ignoreCase ? ['--regexp-ignore-case'] : [])];
}

function inEachCase(text: string): string[] {
  const lower = text.toLowerCase();
  return [text, lower, text.toUpperCase(), lower.replace(/(?<!\p{L}\p{M}*)\p{L}/gu, (first) => first.toUpperCase())];
}

function parse(record: string, { lines }: Selection): LogEntry | undefined {
  const parts = record.split('\0');
  if (parts.length <= FIELDS.length) return undefined;
  const [hash = '', shortHash = '', parents = '', refs = '', authorName = '', authorEmail = '', ...more] = parts;
  const [date = '', subject = '', body = '', ...rest] = more;
  return {
    hash,
    shortHash,
    parent: parents.split(' ')[0] || undefined,
    refs: refs.split(/, | -> /).flatMap((ref) => (ref === '' ? [] : [ref.replace(/^tag: /, '')])),
    authorName,
    authorEmail,
    date,
    subject,
    body: body.trim(),
    files: lines ? [] : filesIn(rest.slice(0, -1)),
    patch: lines ? rest.join('\0').replace(/^\n+/, '').replace(/\n+$/, '\n') : '',
  };
}

/** Reads `--name-status -z`, in which a rename or a copy has two names. */
function filesIn(fields: string[]): LogEntry['files'] {
  const files: LogEntry['files'] = [];
  for (let at = 0; at < fields.length; at++) {
    const status = fields[at]?.trim() ?? '';
    if (status === '') continue;
    const from = /^[RC]/.test(status) ? fields[++at] : undefined;
    const path = fields[++at];
    if (path !== undefined) files.push({ path, from });
  }
  return files;
}
