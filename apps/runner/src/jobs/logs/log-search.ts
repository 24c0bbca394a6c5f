import { DomainError, clip, jsonBytes } from '@farhand/protocol';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text as readText } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { NEWLINE } from '../../files/bytes.js';
import { stripEscapes } from '../../masking/escapes.js';
import type { LogLine } from './abridge.js';
import { lastRedraw, shorten } from './clean-text.js';
import type { JobLog, Span } from './job-log.js';
import type { Page, PageRequest } from './log-page.js';

const MAX_MATCH_BYTES = 1000;

/** Matching lines as `number:text`. ripgrep does the matching: in linear time, and outside the runner's process. */
export async function searchLog(
  log: JobLog,
  pattern: string,
  { startLine, limit, maxBytes }: PageRequest,
  signal: AbortSignal,
): Promise<Page> {
  let text = '';
  let [count, room] = [0, maxBytes];
  for (const span of log.spans(await log.offsetOf(startLine))) {
    for (const match of await matchesIn(log, span, pattern, limit - count + 1, signal)) {
      const line = `${match.number}:${shorten(match.text, maxBytes / 2)}\n`;
      room -= jsonBytes(line);
      if (++count > limit || room < 0) return { text, next: { line: match.number } };
      text += line;
    }
  }
  return { text };
}

async function matchesIn(
  log: JobLog,
  span: Span,
  pattern: string,
  limit: number,
  signal: AbortSignal,
): Promise<LogLine[]> {
  const { rgPath } = await import('@vscode/ripgrep');
  const options = ['--no-config', '--text', '--crlf', '--encoding=none', '--line-number', '--max-columns-preview'];
  const limits = [`--max-count=${limit}`, `--max-columns=${MAX_MATCH_BYTES}`];
  const ripgrep = spawn(rgPath, [...options, ...limits, '--regexp', pattern, '-'], { env: {}, signal });
  const [[code], found, complaint] = await Promise.all([
    once(ripgrep, 'close') as Promise<[number | null]>,
    readText(ripgrep.stdout),
    readText(ripgrep.stderr),
    // ripgrep stops reading once it has enough.
    pipeline(withoutEscapes(log, span), ripgrep.stdin).catch(() => undefined),
  ]);
  if (code !== 0 && code !== 1) {
    const cause = /^error: (.+)/m.exec(complaint)?.[1] ?? complaint.trim();
    throw new DomainError(
      'invalid_arguments',
      `pattern: ${clip(cause, 200)}.`,
      "Use ripgrep's regex syntax, which has no look-around or backreferences.",
    );
  }
  const before = (await log.lineAt(span.start)) - 1;
  return [...found.matchAll(/(\d+):([^\n]*)\n/g)].map(([, number, line = '']) => ({
    number: before + Number(number),
    text: lastRedraw(line),
  }));
}

/** Cuts after a line where it can, so that no escape is split. */
async function* withoutEscapes(log: JobLog, { start, end }: Span): AsyncGenerator<Buffer> {
  const clean = (text: string): Buffer => Buffer.from(stripEscapes(text), 'latin1');
  let unfinished = '';
  for await (const chunk of log.chunks(start, end)) {
    const cut = chunk.lastIndexOf(NEWLINE) + 1 || chunk.length;
    yield clean(unfinished + chunk.toString('latin1', 0, cut));
    unfinished = chunk.toString('latin1', cut);
  }
  yield clean(unfinished);
}
