import { z } from 'zod';
import { InlineImage } from '../images.js';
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
  /** Of a PDF and of a notebook, as "3", "3-5" or "3-". Lines then count from the first of them. */
  pages: z.string().optional(),
  cells: z.string().optional(),
  /** The file's own text, whatever its type. */
  raw: z.boolean().optional(),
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

/** Of a PDF or a notebook, the text and its line numbers are those of the pages or cells that are named. */
export const DocumentRange = TextRange.extend({
  pages: z.string().optional(),
  total_pages: z.int().optional(),
  cells: z.string().optional(),
  total_cells: z.int().optional(),
  note: z.string().optional(),
});
export type DocumentRange = z.infer<typeof DocumentRange>;

export const Picture = z.object({ image: InlineImage, width: z.int(), height: z.int(), read_revision: z.string() });
export type Picture = z.infer<typeof Picture>;

export const ReadResult = z.object({
  path: z.string(),
  /** Absent when the item failed, or is an image. */
  output: DocumentRange.optional(),
  picture: Picture.optional(),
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
    /** Images, PDFs and notebooks are read for what they show. */
    documents: z.boolean().optional(),
  }),
  output: z.object({ items: z.array(ReadResult) }),
});
