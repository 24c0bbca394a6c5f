import { DomainError, type ErrorKind, type LineRange } from '@farhand/protocol';
import { nearestText } from './nearest.js';

export const SHOWN_CANDIDATES = 8;

/** A refusal about a file's text. The server turns `path` and `reread` into a ready `read_files` call. */
export function refusal(
  kind: ErrorKind,
  message: string,
  next: string,
  details: { candidate_ranges?: LineRange[]; reread?: LineRange } & Record<string, unknown> = {},
): DomainError {
  return new DomainError(kind, message, next, { details });
}

/** `message` says what was not found. This adds what is there instead. */
export async function notFound(
  kind: ErrorKind,
  message: string,
  { lines, sought, partial }: { lines: string[]; sought: string[]; partial: boolean },
): Promise<DomainError> {
  const nearest = await nearestText(lines, sought, partial);
  if (!nearest) return refusal(kind, message, 'Read the file, and copy the text.');
  const { text, difference, ...range } = nearest;
  return refusal(kind, `${message} In the nearest text, ${difference}.`, 'Copy the text exactly as it is there.', {
    nearest_text: text,
    candidate_ranges: [range],
    reread: range,
  });
}
