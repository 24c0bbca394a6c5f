import { DomainError, type LineRange, clip } from '@farhand/protocol';
import { maskedLines, textOf } from '../../masking/masked-lines.js';
import type { Masks } from '../../masking/masks.js';
import { MASK } from '../../masking/sighting.js';
import { SHOWN_LENGTH } from '../text/nearest.js';

/** A refusal that quotes a file must not show its secrets. Where the caller looked for a mask, it says so. */
export function maskRefusal(error: DomainError, bytes: Buffer, masks: Masks, soughtMask: boolean): DomainError {
  const { nearest_text: nearest, ...details } = error.details;
  const text = textOf(bytes);
  const range = (details.reread ?? { start_line: 1, end_line: Infinity }) as LineRange;
  const secret = maskedLines(text, masks).filter(
    ({ number }) => number >= range.start_line && number <= range.end_line,
  );
  const [first] = secret;
  if (!first) return error;
  if (typeof nearest === 'string') {
    // The quotation may have been cut inside a secret, so it is made again from whole lines.
    const shown = new Map(secret.map(({ number, shown }) => [number, shown]));
    const lines = text.split(/\r?\n/).slice(range.start_line - 1, range.end_line);
    details.nearest_text = clip(
      lines.map((line, at) => shown.get(range.start_line + at) ?? line).join('\n'),
      SHOWN_LENGTH,
    );
  }
  if (!soughtMask) return new DomainError(error.kind, error.message, error.next, { details });
  const { path, reread, ...rest } = details;
  return new DomainError(
    error.kind,
    `${clip(String(path), 200)}: the text was not found. At line ${first.number}, ${MASK} is a mask for a secret value, and matches nothing.`,
    'Match only the text before or after it. To drop that line, replace it by its line number.',
    { details: rest },
  );
}
