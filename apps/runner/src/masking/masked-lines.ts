import { encodingOf } from '../files/encoding.js';
import type { Masks } from './masks.js';
import { spansOf, withMasks } from './sighting.js';

/** A line of a file that holds a secret. */
export interface MaskedLine {
  /** From 1. */
  number: number;
  /** As a reader is shown it, without its ending. */
  shown: string;
  secrets: { kind: string; value: string }[];
}

/** A file's text, with what is not text left as it decodes. */
export function textOf(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  return encoding ? encoding.decode(encoding.unitsOf(bytes.subarray(encoding.bom.length))) : bytes.toString();
}

/** The lines of a text that masking changes, in order. */
export function maskedLines(text: string, masks: Masks): MaskedLine[] {
  const pieces = masks.find(text).flatMap(({ kind, spans }) => spans.map((span) => ({ kind, span })));
  pieces.sort((a, b) => a.span.start - b.span.start);
  const lines: { number: number; start: number; end: number; pieces: typeof pieces }[] = [];
  const endOfLine = (from: number): number => text.indexOf('\n', from) + 1 || text.length + 1;
  let [number, start, end] = [1, 0, endOfLine(0)];
  for (const piece of pieces) {
    while (end <= piece.span.start) [number, start, end] = [number + 1, end, endOfLine(end)];
    if (lines.at(-1)?.number !== number) lines.push({ number, start, end: end - 1, pieces: [] });
    lines.at(-1)?.pieces.push(piece);
  }
  return lines.map(({ number, start, end, pieces }) => ({
    number,
    shown: withMasks(text, spansOf([{ spans: pieces.map(({ span }) => span) }]), start, end).replace(/\r$/, ''),
    secrets: pieces.map(({ kind, span }) => ({ kind, value: text.slice(span.start, span.end) })),
  }));
}
