import { z } from 'zod';
import { defineOperation } from '../operation.js';

export const MAX_READ_LINES = 2000;
export const MAX_READ_BYTES = 512 * 1024;

export const ReadRequest = z.object({
  path: z.string(),
  start_line: z.int().min(1).optional(),
  /** Bytes of `start_line` to skip: how a line too long for one result is continued. */
  line_offset: z.int().min(0).optional(),
  limit: z.int().min(1).max(MAX_READ_LINES).optional(),
  expected_read_revision: z.string().optional(),
});
export type ReadRequest = z.infer<typeof ReadRequest>;

export const TextRange = z.object({
  /** With `\n` for every CRLF, and without a BOM. */
  text: z.string(),
  read_revision: z.string(),
  start_line: z.int(),
  end_line: z.int(),
  total_lines: z.int(),
  has_more: z.literal(true).optional(),
  /** The text stops inside `end_line`. */
  line_cut: z.literal(true).optional(),
  /** `[redacted]` in the text may stand for a secret, which the file still holds. */
  secrets_masked: z.literal(true).optional(),
  encoding: z.enum(['utf-8-bom', 'utf-16le', 'utf-16be']).optional(),
  line_endings: z.enum(['crlf', 'mixed', 'cr']).optional(),
  /** Somewhere the file holds bytes that its encoding does not allow. They read as U+FFFD. */
  undecodable_bytes: z.literal(true).optional(),
});
export type TextRange = z.infer<typeof TextRange>;

export const ReadResult = z.object({
  path: z.string(),
  /** Absent when the item failed. */
  output: TextRange.optional(),
  sha256: z.string().optional(),
  /** What is left of the request, when a limit that the caller did not choose cut it short. */
  rest: ReadRequest.optional(),
  reason_code: z.string().optional(),
  error: z.string().optional(),
  /** Of a binary file, which has no `output` but can be renamed, replaced or deleted. */
  read_revision: z.string().optional(),
});
export type ReadResult = z.infer<typeof ReadResult>;

/** Items fail one by one. Their texts share `maxBytes`, counted as JSON. */
export const readFiles = defineOperation({
  name: 'files.read',
  scope: 'project',
  effect: 'read',
  input: z.object({
    items: z.array(ReadRequest).max(32),
    maxBytes: z.int().min(1).max(MAX_READ_BYTES),
    lineNumbers: z.boolean().optional(),
  }),
  output: z.object({ items: z.array(ReadResult) }),
});
