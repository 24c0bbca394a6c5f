import { DomainError, type ReadRequest, type ReadResult, clip, plural } from '@farhand/protocol';
import { UTF8 } from '../../files/encoding.js';
import type { ByteSource, OpenFile } from '../../files/open-file.js';
import { revisionOf } from '../../files/revision.js';
import { CONTEXT_LENGTH, type Masks } from '../../masking/masks.js';
import { MASK } from '../../masking/sighting.js';
import { Excerpt } from '../excerpt.js';
import { Survey } from '../survey.js';
import { extract } from './extract.js';
import type { Request } from './messages.js';

const KINDS = {
  pdf: { unit: 'page', key: 'pages', otherwise: 'Convert it with a command, such as pdftotext.' },
  notebook: { unit: 'cell', key: 'cells', otherwise: 'Read its JSON with raw: true.' },
} as const;
const HOW_TO_EDIT = "Edits apply to the JSON. Read a cell's raw lines with raw: true and start_line.";

interface Reading {
  kind: Request['kind'];
  request: ReadRequest;
  sha256: string;
  /** The sections that were asked for, and how many the document has. */
  first: number;
  last: number;
  total: number;
  /** For each section that was read, the number of its last line. */
  ends: number[];
  hasMasks: boolean;
}

/** Pages of a PDF or cells of a notebook, as a text that is cut and continued like a file's. */
export class DocumentExcerpt {
  readonly cost: number;

  private constructor(
    private readonly excerpt: Excerpt,
    private readonly reading: Reading,
  ) {
    this.cost = excerpt.cost;
  }

  static async read(
    kind: Request['kind'],
    file: OpenFile,
    { sha256, encoding }: Survey,
    request: ReadRequest,
    { maxBytes, masks, signal }: { maxBytes: number; masks: Masks; signal: AbortSignal },
  ): Promise<DocumentExcerpt> {
    const { unit, key, otherwise } = KINDS[kind];
    const name = clip(request.path, 200);
    const [first, last] = rangeOf(key, request[key]);
    const wanted = { startLine: request.start_line ?? 1, length: maxBytes + (request.line_offset ?? 0) };
    const asked = { kind, encoding: encoding?.name, first, last, ...wanted, margin: CONTEXT_LENGTH };
    const answer = await extract(file, asked, signal);
    if ('exceeded' in answer) {
      const cause = `${name} ${answer.exceeded}.`;
      throw new DomainError('too_large', cause, kind === 'pdf' ? 'Other pages may be readable.' : otherwise);
    }
    if ('unreadable' in answer) throw new DomainError('invalid_document', `${name} ${answer.unreadable}.`, otherwise);
    const { total, sections } = answer;
    if (first > Math.max(total, 1))
      throw new DomainError('invalid_range', `${name} has ${plural(total, unit)}.`, 'Start earlier.');

    const texts = sections.map((parts) => parts.map(({ text, from, to }) => masks.apply(text, from, to)).join(''));
    const hasMasks = sections.flat().some(({ text }) => masks.spansIn(text).length > 0);
    let lines = 0;
    const ends = texts.map((text) => (lines += text.split('\n').length - 1));
    if (wanted.startLine > Math.max(lines, 1)) {
      const cause = `The ${key} that were read of ${name} end at line ${lines}.`;
      throw new DomainError('invalid_range', cause, `Choose by ${key}, of which it has ${total}.`);
    }
    const source = inMemory(Buffer.from(texts.join('')));
    const survey = await Survey.begin(source);
    await survey.complete(source);
    const excerpt = await Excerpt.read(source, survey, UTF8, request, { maxBytes, masks });
    const reading = { kind, request, sha256, first, last: Math.min(last, total), total, ends, hasMasks };
    return new DocumentExcerpt(excerpt, reading);
  }

  fit(budget: number): ReadResult {
    const { kind, request, sha256, first, last, total, ends, hasMasks } = this.reading;
    const { key } = KINDS[kind];
    const { output, rest: cut } = this.excerpt.fit(budget);
    const revision = revisionOf(sha256);
    const endsBefore = (line: number): number[] => ends.filter((end) => end < line);
    const spanTo = (from: number, to: number): string => (from === to ? `${from}` : `${from}-${to}`);

    const lastShown = endsBefore(output.end_line).length;
    const nextLine = cut?.start_line ?? output.end_line + 1;
    const done = endsBefore(nextLine);
    const [next, lineInNext] = [first + done.length, nextLine - (done.at(-1) ?? 0)];
    const limit = request.limit && request.limit - (nextLine - output.start_line);
    const rest = {
      path: request.path,
      [key]: spanTo(next, last),
      ...(lineInNext > 1 && { start_line: lineInNext }),
      ...(cut?.line_offset && { line_offset: cut.line_offset }),
      ...(limit && { limit }),
      expected_read_revision: revision,
    };
    return {
      path: request.path,
      sha256,
      output: {
        ...output,
        read_revision: revision,
        total_lines: ends[lastShown] ?? 0,
        ...(next <= total && { has_more: true }),
        ...(hasMasks && output.text.includes(MASK) && { secrets_masked: true }),
        ...(total > 0 && { [key]: spanTo(first, first + lastShown) }),
        [`total_${key}`]: total,
        ...(kind === 'notebook' && request.cells === undefined && { note: HOW_TO_EDIT }),
      },
      ...(next <= last && limit !== 0 && { rest }),
    };
  }
}

function rangeOf(key: string, given = ''): [first: number, last: number] {
  const [, from, dash, to] = /^(\d{0,9})(?: *([-–:]|\.\.) *(\d{0,9}))?$/.exec(clip(given, 40).trim()) ?? [];
  const first = from === '' ? 1 : Number(from);
  const last = to ? Number(to) : dash || !from ? Number.MAX_SAFE_INTEGER : first;
  if (first >= 1 && last >= first) return [first, last];
  const cause = `${key} ${JSON.stringify(clip(given, 40))} is not a range.`;
  throw new DomainError(
    'invalid_range',
    cause,
    'Give "3", "3-5" or "3-", counting from 1, and an item for each range.',
  );
}

function inMemory(bytes: Buffer): ByteSource {
  return {
    stats: { size: BigInt(bytes.length) },
    read: (position, length) => Promise.resolve(bytes.subarray(position, position + length)),
  };
}
