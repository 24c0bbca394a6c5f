import { wholeCharacters } from '../files/bytes.js';

export const MASK = '[redacted]';

/**
 * Replaces secrets in a stream of bytes. It holds back an ending that the next chunk could turn into a secret or
 * complete as a character, so the result does not depend on how the stream was cut. Text here is Latin-1, which maps
 * bytes to characters one to one.
 */
export class Masker {
  private readonly secrets: string[];
  private readonly pattern: RegExp;
  private held = '';

  constructor(secrets: string[]) {
    this.secrets = secrets.map((secret) => Buffer.from(secret).toString('latin1')).sort((a, b) => b.length - a.length);
    this.pattern = new RegExp(this.secrets.map((secret) => secret.replace(/\W/g, '\\$&')).join('|') || '(?!)', 'g');
  }

  push(chunk: Buffer): Buffer {
    const text = this.held + chunk.toString('latin1');
    let shown = '';
    let from = 0;
    let undecided = this.undecidedFrom(text, 0);
    for (const { index, 0: secret } of text.matchAll(this.pattern)) {
      if (index >= undecided) break;
      shown += text.slice(from, index) + MASK;
      from = index + secret.length;
      if (from > undecided) undecided = this.undecidedFrom(text, from);
    }
    const bytes = wholeCharacters(Buffer.from(shown + text.slice(from, undecided), 'latin1'));
    this.held = text.slice(from + bytes.length - shown.length);
    return bytes;
  }

  end(): Buffer {
    return Buffer.from(this.held.replace(this.pattern, MASK), 'latin1');
  }

  /** Where the text's ending becomes the beginning of a secret. */
  private undecidedFrom(text: string, from: number): number {
    let earliest = text.length;
    for (const secret of this.secrets) {
      const first = secret.charAt(0);
      let at = text.indexOf(first, Math.max(from, text.length - secret.length + 1));
      while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
      if (at >= 0) earliest = Math.min(earliest, at);
    }
    return earliest;
  }
}
