import { DomainError, OpaqueId, type UploadReceipt } from '@farhand/protocol';
import { ProjectPath } from '@farhand/tooling';
import { z } from 'zod';

export const Overwrite = z.boolean().default(false);

export const MimeTypeHint = z.string().max(255).optional().describe("Unused: a file's name and bytes decide its type");

export const uploadName = { path: ProjectPath, upload_id: OpaqueId };

export const Written = z.object({
  path: z.string(),
  bytes: z.int(),
  sha256: z.string(),
  mime_type: z.string(),
  overwritten: z.literal(true).optional(),
  note: z.string().optional(),
});

export function written({ mimeType, overwritten, linkSplit, ...file }: UploadReceipt): z.infer<typeof Written> {
  return {
    ...file,
    mime_type: mimeType,
    overwritten: overwritten || undefined,
    note: linkSplit ? 'The old file had other hard links, which keep its content.' : undefined,
  };
}

/** Takes either alphabet, wrapped lines and a `data:` URL. Node's decoder alone would skip what is not base64. */
export function decodeBase64(given: string, maxBytes: number, nextIfLarger: string): Buffer {
  const digits = given
    .replace(/^data:[^,]{0,255};base64,/, '')
    .replace(/\s+/g, '')
    .replace(/==?$/, '');
  const stray = /[^\w+/-]/.exec(digits)?.[0];
  if (stray !== undefined || digits.length % 4 === 1) {
    const problem = stray === undefined ? 'is cut short' : `holds ${JSON.stringify(stray)}`;
    throw new DomainError('invalid_arguments', `content_base64 ${problem}.`, 'Encode the bytes as one base64 text.');
  }
  const bytes = Buffer.byteLength(digits, 'base64');
  if (bytes > maxBytes) {
    throw new DomainError('too_large', `content_base64 holds ${bytes} bytes; the most is ${maxBytes}.`, nextIfLarger);
  }
  return Buffer.from(digits, 'base64');
}
