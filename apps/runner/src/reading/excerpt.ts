import {
  DomainError,
  MAX_READ_LINES,
  type ReadRequest,
  type ReadResult,
  type TextRange,
  clip,
  jsonBytes,
} from '@farhand/protocol';
import { type Encoding, characterStart } from '../files/encoding.js';
import type { ByteSource } from '../files/open-file.js';
import { revisionOf } from '../files/revision.js';
import { CONTEXT_LENGTH, type Masks } from '../masking/masks.js';
import { MASK, type Span, withMasks } from '../masking/sighting.js';
import { CHUNK_BYTES, type Survey } from './survey.js';

/** The most that one unit can cost, which is a control character escaped in JSON. */
const MAX_UNIT_COST = 6;
const MIN_CUT_UNITS = 16;

/** The lines that a read asks for, as far as they could fit any result, ready to be cut to its share of one. */
export class Excerpt {
  /** Of all its lines, in bytes of JSON. */
  readonly cost: number;
  private readonly startLine: number;
  private readonly lines: string[];
  private readonly firstLineUnits: string;
  /** The window ends inside its first line. */
  private readonly isPartOfLine: boolean;

  private constructor(
    private readonly request: ReadRequest,
    private readonly survey: Survey,
    private readonly encoding: Encoding,
    private readonly lineNumbers: boolean,
    window: string,
    /** The secrets that reach into the window. */
    private readonly spans: Span[],
    reachesEnd: boolean,
  ) {
    this.startLine = request.start_line ?? 1;
    this.firstLineUnits = /^[^\n]*\n?/.exec(window)?.[0] ?? '';
    // Masks can shorten a line that the window cuts so much that it would fit, and pass for a whole one.
    const wholeLines = reachesEnd ? window.length : window.lastIndexOf('\n') + 1;
    this.isPartOfLine = wholeLines === 0 && !reachesEnd;
    const text = encoding.decode(withMasks(window, spans, 0, wholeLines || window.length)).replaceAll('\r\n', '\n');
    this.lines = firstLines(text, request.limit ?? MAX_READ_LINES).map((line, index) => this.number(line, index));
    this.cost = costOf(this.lines.join(''));
  }

  static async read(
    file: ByteSource,
    survey: Survey,
    encoding: Encoding,
    request: ReadRequest,
    { maxBytes, lineNumbers = false, masks }: { maxBytes: number; lineNumbers?: boolean; masks: Masks },
  ): Promise<Excerpt> {
    const start = await seek(file, survey, encoding, request);
    const { unitBytes } = encoding;
    // Every unit costs a byte or more, so no result has room for more than this.
    const length = Math.min((maxBytes + 4 * MIN_CUT_UNITS) * unitBytes, survey.size - start);
    const before = Math.min(CONTEXT_LENGTH * unitBytes, start - encoding.bom.length);
    const after = Math.min(CONTEXT_LENGTH * unitBytes, survey.size - start - length);
    const around = encoding.unitsOf(await file.read(start - before, before + length + after));
    const from = before / unitBytes;
    const window = around.slice(from, from + Math.floor(length / unitBytes));
    const spans = masks
      .spansIn(around)
      .map((span) => ({ start: span.start - from, end: span.end - from }))
      .filter((span) => span.end > 0 && span.start < window.length);
    return new Excerpt(request, survey, encoding, lineNumbers, window, spans, after === 0);
  }

  /** Whole lines within the budget, or else a part of the first, so that every read makes progress. */
  fit(budget: number): ReadResult & { output: TextRange } {
    const { request, survey, startLine } = this;
    let left = budget;
    const overrun = this.cost <= budget ? -1 : this.lines.findIndex((line) => (left -= costOf(line)) < 0);
    const overflow = this.isPartOfLine ? 0 : overrun;
    const cut = overflow === 0 ? this.cutFirstLine(budget) : undefined;
    const shown = this.lines.slice(0, overflow < 0 ? undefined : Math.max(overflow, 1));
    const whole = cut ? 0 : shown.length;
    const hasMore = startLine + whole <= survey.totalLines;
    const revision = revisionOf(survey.sha256);
    const text = cut ? this.showCut(cut) : shown.join('');
    const rest = {
      path: request.path,
      start_line: startLine + whole,
      ...(cut && { line_offset: (request.line_offset ?? 0) + cut.length * this.encoding.unitBytes }),
      ...(request.limit !== undefined && { limit: request.limit - whole }),
      expected_read_revision: revision,
    };
    return {
      path: request.path,
      sha256: survey.sha256,
      output: {
        text,
        read_revision: revision,
        start_line: startLine,
        end_line: startLine + shown.length - 1,
        total_lines: survey.totalLines,
        ...(hasMore && { has_more: true }),
        ...(cut && { line_cut: true }),
        ...(this.spans.length > 0 && text.includes(MASK) && { secrets_masked: true }),
        ...survey.traits,
      },
      ...(hasMore && rest.limit !== 0 && { rest }),
    };
  }

  private cutFirstLine(budget: number): string | undefined {
    const units = this.firstLineUnits.replace(/\r?\n$/, '');
    let length = Math.min(budget, units.length - 1);
    for (;;) {
      if (length < MIN_CUT_UNITS && units.length <= MIN_CUT_UNITS) return undefined;
      const part = units.slice(0, characterStart(units, Math.max(length, MIN_CUT_UNITS), this.encoding));
      const excess = costOf(this.showCut(part)) - budget;
      if (excess <= 0 || length <= MIN_CUT_UNITS) return part;
      length -= Math.ceil(excess / MAX_UNIT_COST);
    }
  }

  private showCut(units: string): string {
    return this.number(this.encoding.decode(withMasks(units, this.spans)), 0);
  }

  private number(line: string, index: number): string {
    return this.lineNumbers ? `${this.startLine + index}|${line}` : line;
  }
}

function costOf(text: string): number {
  return jsonBytes(text) - '""'.length;
}

/** Each with its ending. */
function firstLines(text: string, most: number): string[] {
  const lines: string[] = [];
  for (let start = 0; start < text.length && lines.length < most;) {
    const end = text.indexOf('\n', start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
  }
  return lines;
}

/** The byte at which a request begins. */
async function seek(file: ByteSource, survey: Survey, encoding: Encoding, request: ReadRequest): Promise<number> {
  const { path, start_line: wanted = 1, line_offset: offset = 0 } = request;
  const outside = (problem: string): DomainError =>
    new DomainError('invalid_range', `${clip(path, 200)} ${problem}.`, 'Start earlier.');
  if (wanted > Math.max(survey.totalLines, 1)) throw outside(`ends at line ${survey.totalLines}`);

  let { position, line, lineStart } = survey.marks.reduce((best, mark) =>
    mark.line < wanted || (mark.line === wanted && mark.position <= mark.lineStart + offset) ? mark : best,
  );
  const noSuchOffset = (): DomainError => outside(`has no character at line_offset ${offset} of line ${wanted}`);
  if (offset % encoding.unitBytes !== 0) throw noSuchOffset();
  while (line < wanted || position < lineStart + offset) {
    const chunk = await file.read(position, Math.min(CHUNK_BYTES, survey.size - position));
    if (chunk.length === 0) throw noSuchOffset();
    const units = encoding.unitsOf(chunk);
    for (let end = units.indexOf('\n'); end >= 0; end = units.indexOf('\n', end + 1)) {
      const next = position + (end + 1) * encoding.unitBytes;
      if (line === wanted && next <= lineStart + offset) throw noSuchOffset();
      if (line === wanted) break;
      [line, lineStart] = [line + 1, next];
    }
    position += chunk.length;
  }
  if (offset > 0 && lineStart + offset >= survey.size) throw noSuchOffset();
  return lineStart + offset;
}
