import { MAX_READ_BYTES, MAX_READ_LINES } from '@farhand/protocol';
import { ProjectPath, boundedText, clamped, rare } from '@farhand/tooling';
import { z } from 'zod';

export const LineNumber = z.int().min(1);

export const Revision = z.string().max(64);

export const Sha256 = z
  .string()
  .regex(/^[\da-f]{64}$/i, 'expected 64 hexadecimal digits')
  .toLowerCase();

/** Half a character has no UTF-8 form, and a NUL would make the file binary. */
function writable(text: z.ZodString): z.ZodString {
  return text.refine((value) => !/[\0\p{Cs}]/u.test(value), 'holds a NUL or half a character');
}

export const FileText = writable(boundedText(512 * 1024));

/** Its size has an error kind of its own, so it is checked later. */
export const PatchText = writable(z.string());

export const SoughtText = FileText.refine((text) => text !== '', 'must not be empty');

export const readItemShape = {
  path: ProjectPath,
  start_line: LineNumber.optional(),
  limit: clamped(1, MAX_READ_LINES).optional(),
  line_offset: rare(z.int().min(0).optional().describe('Bytes of start_line to skip, to continue a very long line')),
  expected_read_revision: rare(Revision.optional()),
};

export const readFormatShape = {
  with_line_numbers: z.boolean().optional(),
  max_result_bytes: rare(clamped(1024, MAX_READ_BYTES).optional()),
};

/** The contract's switch. It can only ever be on, because the secrets policy belongs to the runner's owner. */
export const DenySensitivePaths = z.boolean().optional().describe('No effect: secrets are always refused');
