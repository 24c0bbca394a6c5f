export const MASK = '[redacted]';

/** A stretch of a text that must not be shown. It never holds a line ending, so masking it moves no line. */
export interface Span {
  start: number;
  end: number;
}

/** One secret in a text, or the place where one may be arriving. */
export interface Sighting {
  /** What it is, in words for a reader. */
  kind: string;
  /** A search that begins here or earlier finds it again. */
  origin: number;
  spans: Span[];
  /** Set if the text ended too soon to tell. All from here on depends on what comes next. */
  undecidedFrom?: number;
}

/** In order, and with those that overlap joined. */
export function spansOf(sightings: readonly Pick<Sighting, 'spans'>[]): Span[] {
  const joined: Span[] = [];
  for (const { start, end } of sightings.flatMap(({ spans }) => spans).sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else joined.push({ start, end });
  }
  return joined;
}

/** A part of a text, with a mask for each span that reaches into it. */
export function withMasks(text: string, spans: readonly Span[], from = 0, to = text.length): string {
  let shown = '';
  let done = from;
  for (const { start, end } of spans) {
    if (end <= from || start >= to) continue;
    shown += text.slice(done, Math.max(start, done)) + MASK;
    done = end;
  }
  return shown + text.slice(done, Math.max(to, done));
}
