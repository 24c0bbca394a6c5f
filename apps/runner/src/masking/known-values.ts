import type { Sighting, Span } from './sighting.js';

const KIND = 'known secret value';
const GRAM = 4;
const MAX_STRIDE = 16;
/** Shorter values are searched for one by one, so that they do not slow the search for all the others. */
const MIN_INDEXED_LENGTH = 8;
/** So are this few, for which that is the faster way. */
const FEW = 8;
const TABLE_BITS = 18;
const BASE64_LINE = /^[A-Za-z\d+/=]{32,}$/;

/**
 * Finds any of many values in one pass, at a cost that does not grow with their number. It looks at four characters
 * in every `stride`, which is chosen so that no value can lie between two looks.
 */
export class KnownValues {
  private readonly longest: number;
  private readonly unindexed: string[];
  private readonly sorted: string[];
  private readonly stride: number;
  private readonly isIndexed: Uint8Array;
  private readonly byGram = new Map<number, { value: string; offset: number }[]>();

  constructor(values: readonly string[]) {
    this.sorted = [...new Set(values.flatMap(formsOf))].filter(Boolean).sort();
    this.longest = this.sorted.reduce((most, { length }) => Math.max(most, length), 0);
    const isWorthIndexing = ({ length }: string): boolean => length >= MIN_INDEXED_LENGTH && this.sorted.length > FEW;
    this.unindexed = this.sorted.filter((value) => !isWorthIndexing(value));
    const indexed = this.sorted.filter(isWorthIndexing);
    this.stride = indexed.reduce((least, { length }) => Math.min(least, length - GRAM + 1), MAX_STRIDE);
    this.isIndexed = new Uint8Array(indexed.length > 0 ? 2 ** TABLE_BITS : 0);
    for (const value of indexed) {
      for (let offset = 0; offset < this.stride; offset++) {
        const gram = gramAt(value, offset);
        this.isIndexed[gram] = 1;
        const entries = this.byGram.get(gram) ?? [];
        entries.push({ value, offset });
        this.byGram.set(gram, entries);
      }
    }
  }

  /** Every occurrence that begins at `from` or later. Unless the text has ended, also an ending that could become one. */
  find(text: string, from: number, hasEnded: boolean): Sighting[] {
    const { stride, isIndexed } = this;
    const sightings: Sighting[] = [];
    const found = (value: string, origin: number): number =>
      sightings.push({ kind: KIND, origin, spans: linesOf(value, origin) });
    for (const value of this.unindexed) {
      for (let at = text.indexOf(value, from); at >= 0; at = text.indexOf(value, at + 1)) found(value, at);
    }
    const last = isIndexed.length > 0 ? text.length - GRAM : -1;
    for (let at = from; at <= last; at += stride) {
      const gram = gramAt(text, at);
      if (isIndexed[gram] === 0) continue;
      for (const { value, offset } of this.byGram.get(gram) ?? []) {
        if (at - offset >= from && text.startsWith(value, at - offset)) found(value, at - offset);
      }
    }
    const origin = hasEnded ? undefined : this.unfinishedFrom(text, from);
    return origin === undefined ? sightings : [...sightings, { kind: KIND, origin, spans: [], undecidedFrom: origin }];
  }

  private unfinishedFrom(text: string, from: number): number | undefined {
    for (let at = Math.max(from, text.length - this.longest + 1); at < text.length; at++) {
      const ending = text.slice(at);
      if (this.firstAfter(ending)?.startsWith(ending)) return at;
    }
    return undefined;
  }

  /** If any value begins with a text and is longer, the next in order does. */
  private firstAfter(text: string): string | undefined {
    let [low, high] = [0, this.sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.sorted[middle] ?? '') <= text) low = middle + 1;
      else high = middle;
    }
    return this.sorted[low];
  }
}

/** A value as programs print it: plain, as its bytes, in JSON, in a URL and, if it is a key, line by line. */
function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const inJson = JSON.stringify(value).slice(1, -1);
  return [
    value,
    bytes.toString('latin1'),
    inJson,
    Buffer.from(inJson).toString('latin1'),
    encodeURIComponent(bytes.toString()),
    ...value.split(/\r?\n/).filter((line) => BASE64_LINE.test(line)),
  ];
}

function linesOf(value: string, origin: number): Span[] {
  if (!value.includes('\n')) return [{ start: origin, end: origin + value.length }];
  return Array.from(value.matchAll(/[^\r\n]+/g), ({ 0: line, index }) => ({
    start: origin + index,
    end: origin + index + line.length,
  }));
}

function gramAt(text: string, at: number): number {
  const packed =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 16) ^
    (text.charCodeAt(at + 3) << 24);
  return Math.imul(packed, 0x9e3779b1) >>> (32 - TABLE_BITS);
}
