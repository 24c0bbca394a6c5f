import { wholeCharacters } from '../files/bytes.js';
import { stripEscapes, unfinishedEscape } from './escapes.js';
import { LOOK_BEHIND } from './find-shapes.js';
import { Masks } from './masks.js';
import { MAX_OPENING_LENGTH } from './shapes.js';
import { MASK, spansOf } from './sighting.js';

/** A few characters, or a port's number, tell nothing of a secret that they turn out to begin. */
const HARMLESS = /^(?:[^]{1,3}|\d{4,5})$/;

/**
 * Masks a stream of bytes. It holds back an ending that the next chunk could turn into a secret or complete as a
 * character, so the result does not depend on how the stream was cut. It drops terminal escapes, since a colour in
 * the middle of a secret would hide it from the search and not from a reader. Text here is Latin-1, which maps bytes
 * to characters one to one.
 */
export class Masker {
  private readonly masks: Masks;
  /** What is held back, after as much of the earlier text as can still matter. */
  private text = '';
  /** Places in `text`: where the next search begins, how far it has been passed on, and where the last mask ended. */
  private searchFrom = 0;
  private passed = 0;
  private maskEnd = 0;
  private partialEscape = '';
  private partialCharacter = '';

  /** Streams that mask the same values can share the work of indexing them. */
  constructor(secrets: readonly string[] | Masks) {
    this.masks = secrets instanceof Masks ? secrets : new Masks(secrets);
  }

  push(chunk: Buffer): Buffer {
    const arrived = this.partialEscape + chunk.toString('latin1');
    this.partialEscape = unfinishedEscape(arrived);
    this.text += stripEscapes(arrived.slice(0, arrived.length - this.partialEscape.length));
    return this.inWholeCharacters(this.advance(false));
  }

  /** For a program that has paused for an answer: the end of its prompt, if that was held back and is harmless. */
  release(): Buffer {
    const held = this.text.slice(this.passed);
    if (!HARMLESS.test(held)) return Buffer.alloc(0);
    this.passed = this.text.length;
    return this.inWholeCharacters(held);
  }

  end(): Buffer {
    this.text += this.partialEscape;
    return Buffer.from(this.partialCharacter + this.advance(true), 'latin1');
  }

  private advance(hasEnded: boolean): string {
    const { text } = this;
    const sightings = this.masks.find(text, this.searchFrom, hasEnded);
    const decided = sightings.reduce((least, { undecidedFrom = least }) => Math.min(least, undecidedFrom), text.length);
    let shown = '';
    for (const { start, end } of spansOf(sightings)) {
      if (start >= decided) break;
      if (end <= this.passed) continue;
      const continuesMask = start < this.maskEnd && this.maskEnd === this.passed;
      if (!continuesMask) shown += text.slice(this.passed, Math.max(start, this.passed)) + MASK;
      this.passed = this.maskEnd = end;
    }
    shown += text.slice(this.passed, Math.max(decided, this.passed));
    this.passed = Math.max(decided, this.passed);

    let resume = Math.min(decided, text.length - MAX_OPENING_LENGTH);
    for (const { origin, spans, undecidedFrom } of sightings) {
      if (undecidedFrom !== undefined || (spans.at(-1)?.end ?? 0) > this.passed) resume = Math.min(resume, origin);
    }
    this.forgetBefore(Math.max(resume, this.searchFrom));
    return shown;
  }

  private forgetBefore(resume: number): void {
    const dropped = Math.max(0, resume - LOOK_BEHIND);
    this.text = this.text.slice(dropped);
    this.searchFrom = resume - dropped;
    this.passed -= dropped;
    this.maskEnd = Math.max(0, this.maskEnd - dropped);
  }

  private inWholeCharacters(shown: string): Buffer {
    const all = Buffer.from(this.partialCharacter + shown, 'latin1');
    const bytes = wholeCharacters(all);
    this.partialCharacter = all.toString('latin1', bytes.length);
    return bytes;
  }
}
