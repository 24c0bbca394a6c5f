import { DomainError, MAX_IMAGE_BYTES, type ReadRequest, clip } from '@farhand/protocol';
import { encodingOf } from '../../files/encoding.js';
import { imageTypeOf } from '../../files/image-type.js';
import { MAX_DOCUMENT_BYTES } from './limits.js';

export type Kind = 'image' | 'pdf' | 'notebook';

/** A reader of PDFs looks this far for the header. */
const PDF_HEADER_BYTES = 1024;
const LIMITS: Record<Kind, { bytes: number; noun: string; next: string }> = {
  image: { bytes: MAX_IMAGE_BYTES, noun: 'an image', next: 'Shrink a copy with a command.' },
  pdf: { bytes: MAX_DOCUMENT_BYTES, noun: 'a PDF', next: 'Split or convert it with a command, such as pdftotext.' },
  notebook: { bytes: MAX_DOCUMENT_BYTES, noun: 'a notebook', next: 'Read its JSON with raw: true.' },
};

/** What a request reads a file as, if not as plain text. The content decides, since a name may be wrong. */
export function kindOf({ path, raw, cells, start_line: start = 1 }: ReadRequest, head: Buffer): Kind | undefined {
  if (raw) return undefined;
  const isText = encodingOf(head) !== undefined;
  if (!isText && imageTypeOf(head)) return 'image';
  const header = head.subarray(0, PDF_HEADER_BYTES).indexOf('%PDF-');
  if (header === 0 || (header > 0 && /\.pdf$/i.test(path))) return 'pdf';
  // Line numbers from a search or an error are those of the JSON.
  const wantsLines = start > 1 && cells === undefined;
  return isText && /\.ipynb$/i.test(path) && !wantsLines ? 'notebook' : undefined;
}

export function requireWithinLimit(kind: Kind, path: string, size: number): void {
  const { bytes, noun, next } = LIMITS[kind];
  if (size <= bytes) return;
  const cause = `${clip(path, 200)} has ${size} bytes, and ${noun} may have ${bytes / 1024 / 1024} MiB.`;
  throw new DomainError('too_large', cause, next);
}
