import { z } from 'zod';
import { WireError } from '../errors/domain-error.js';
import { defineOperation } from '../operation.js';

export const SEARCH_MODES = ['matches', 'files_with_matches', 'count'] as const;

export const SearchQuery = z.object({
  pattern: z.string().min(1).max(4096),
  literal: z.boolean(),
  ignoreCase: z.boolean(),
  /** `.` matches a line break too. A pattern that names one spans lines without this. */
  multiline: z.boolean().optional(),
  mode: z.enum(SEARCH_MODES),
  path: z.string(),
  includeGlobs: z.array(z.string().max(256)).max(32),
  excludeGlobs: z.array(z.string().max(256)).max(32),
  includeIgnored: z.boolean(),
  before: z.int().min(0).max(80),
  after: z.int().min(0).max(80),
  offset: z.int().min(0),
  limit: z.int().min(1).max(200),
  timeoutMs: z.int().min(1).max(120_000),
});
export type SearchQuery = z.infer<typeof SearchQuery>;

/** `cut` says that the text is only a part of the line. */
const NumberedLine = z.object({ line: z.int(), text: z.string(), cut: z.literal(true).optional() });
export type NumberedLine = z.infer<typeof NumberedLine>;

/** A matching line or, in the other two modes, a matching file. */
const SearchHit = z.object({
  path: z.string(),
  match: NumberedLine.optional(),
  /** Of a match that spans lines: the first few after `match`, and the number of its last. */
  rest: z.object({ lines: z.array(NumberedLine), endLine: z.int() }).optional(),
  /** The lines around the match, in order, up to the neighbouring matches. */
  context: z.array(NumberedLine).optional(),
  count: z.int().optional(),
});
export type SearchHit = z.infer<typeof SearchHit>;

/** How many paths were passed over for one reason, and the first few of them. */
const Skipped = z.object({ count: z.int(), examples: z.array(z.string()) });
export type Skipped = z.infer<typeof Skipped>;

const SearchFindings = z.object({
  hits: z.array(SearchHit),
  cutBy: z.enum(['limit', 'size', 'timeout']).optional(),
  totals: z.object({ files: z.int(), lines: z.int() }).optional(),
  ignored: Skipped,
  unreadable: Skipped,
  /** The path named one file, which matches but is not text. */
  binaryMatch: z.boolean(),
  globsMatchNoFile: z.boolean(),
});
export type SearchFindings = z.infer<typeof SearchFindings>;

export const searchTexts = defineOperation({
  name: 'search.texts',
  scope: 'project',
  effect: 'read',
  input: z.object({
    queries: z.array(SearchQuery).min(1).max(8),
    /** A query stops once it has found more text than this, since no more could be shown. */
    maxBytes: z.int().min(1).max(1_048_576),
  }),
  output: z.array(z.union([z.object({ findings: SearchFindings }), z.object({ error: WireError })])),
});

export const FileQuery = SearchQuery.pick({
  ignoreCase: true,
  path: true,
  includeGlobs: true,
  excludeGlobs: true,
  includeIgnored: true,
  offset: true,
  limit: true,
  timeoutMs: true,
});
export type FileQuery = z.infer<typeof FileQuery>;

/** Finds files by their names alone. */
export const searchNames = defineOperation({
  name: 'search.names',
  scope: 'project',
  effect: 'read',
  input: z.object({ queries: z.array(FileQuery).min(1).max(8) }),
  output: searchTexts.output,
});

export const FolderEntry = z.object({ path: z.string(), kind: z.enum(['file', 'dir', 'symlink', 'other']) });
export type FolderEntry = z.infer<typeof FolderEntry>;

export const listFolder = defineOperation({
  name: 'search.list',
  scope: 'project',
  effect: 'read',
  input: z.object({ path: z.string(), offset: z.int().min(0), limit: z.int().min(1).max(500) }),
  output: z.object({ entries: z.array(FolderEntry), more: z.boolean() }),
});

export const surveyFolder = defineOperation({
  name: 'search.survey',
  scope: 'project',
  effect: 'read',
  input: z.object({
    path: z.string(),
    maxDepth: z.int().min(1).max(4),
    limit: z.int().min(1).max(500),
    timeoutMs: z.int().min(1).max(120_000),
  }),
  output: z.object({
    fileCount: z.int(),
    projectTypes: z.array(z.string()),
    manifests: z.array(z.string()),
    keyFiles: z.array(z.string()),
    roots: z.record(z.string(), z.array(z.string())),
    /** The folder's own files, and the folders down to `maxDepth` with how many files lie under each. */
    entries: z.array(z.object({ path: z.string(), depth: z.int(), files: z.int().optional() })),
    ignored: Skipped,
    unreadable: Skipped,
    cutBy: z.enum(['limit', 'timeout']).optional(),
  }),
});
