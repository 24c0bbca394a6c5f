import { isStockWord } from './distinctive.js';
import { findShapes } from './find-shapes.js';
import { KnownValues } from './known-values.js';
import { MAX_KEY_LENGTH } from './private-keys.js';
import { MAX_OPENING_LENGTH } from './shapes.js';
import { type Sighting, type Span, spansOf, withMasks } from './sighting.js';

/** To mask a part of a text, this much on each side of it must be searched too. */
export const CONTEXT_LENGTH = MAX_KEY_LENGTH + MAX_OPENING_LENGTH;

/** What is not to be shown: some known values, and anything shaped like a credential. Text may be decoded or Latin-1. */
export class Masks {
  private readonly known: KnownValues;

  constructor(readonly values: readonly string[]) {
    this.known = new KnownValues(values.filter((value) => !isStockWord(value)));
  }

  /** A shape comes first, as it says more about what was found. */
  find(text: string, from = 0, hasEnded = true): Sighting[] {
    return [...findShapes(text, from, hasEnded), ...this.known.find(text, from, hasEnded)];
  }

  spansIn(text: string): Span[] {
    return spansOf(this.find(text));
  }

  /** The text, or a part of it, with the same lines. A secret that the part cuts through is masked too. */
  apply(text: string, from = 0, to = text.length): string {
    const start = Math.max(0, from - CONTEXT_LENGTH);
    const around = text.slice(start, to + CONTEXT_LENGTH);
    return withMasks(around, this.spansIn(around), from - start, Math.min(to - start, around.length));
  }
}
