import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineOperation } from '../operation.js';
import { EditOutcome, SourceProblem } from './edits.js';

/** Lines and columns count from 1, and a column counts Unicode scalars. */
const point = { line: z.int().min(1), column: z.int().min(1) };
/** A point as a call gives it: by its column, by the symbol that stands there, or by both. */
const SourcePlace = z.object({ ...point, symbol: z.string().min(1) }).partial({ column: true, symbol: true });
export type SourcePlace = z.infer<typeof SourcePlace>;
const inFile = { path: z.string() };
/** How long the runner may wait for a server that is starting or indexing. */
const patience = { waitMs: z.int().min(0) };
const paging = { offset: z.int().min(0), limit: z.int().min(1) };

/** Why the answer may lack something. Without it, the server had the whole project in view. */
const doubt = z.string().optional();

/** `outside` counts what was left out because it is not in the project, or is secret. */
const Page = z.object({ total: z.int(), outside: z.int().optional(), doubt });

export const ServerReport = z.object({
  language: z.string(),
  program: z.string(),
  status: z.enum(['available', 'indexing', 'running', 'crashed', 'missing', 'disabled']),
  /** How to install it, why it ended, or what it could not load. */
  note: z.string().optional(),
});
export type ServerReport = z.infer<typeof ServerReport>;

export const lspStatus = defineOperation({
  name: 'lsp.status',
  scope: 'project',
  effect: 'read',
  /** A glance looks at few folders, and reports only the servers of the languages that it finds. */
  input: z.object({ glance: z.boolean() }),
  output: z.object({ detected: z.array(z.string()), servers: z.array(ServerReport), runsProjectCode: z.boolean() }),
});

export const SourceLocation = z.object({ ...inFile, ...point, preview: z.string() });
export type SourceLocation = z.infer<typeof SourceLocation>;

export const findLocations = defineOperation({
  name: 'lsp.locations',
  scope: 'project',
  effect: 'read',
  input: z.object({
    of: z.enum(['definition', 'references', 'uses']),
    ...inFile,
    ...SourcePlace.shape,
    ...paging,
    ...patience,
  }),
  /** `word` is the name at the position, or empty. */
  output: Page.extend({ items: z.array(SourceLocation), word: z.string() }),
});

export const SourceSymbol = z.object({
  path: z.string().optional(),
  ...point,
  end_line: z.int().optional(),
  kind: z.string(),
  name: z.string(),
  container: z.string().optional(),
});
export type SourceSymbol = z.infer<typeof SourceSymbol>;

export const documentSymbols = defineOperation({
  name: 'lsp.documentSymbols',
  scope: 'project',
  effect: 'read',
  input: z.object({ ...inFile, ...paging, ...patience }),
  output: Page.extend({ items: z.array(SourceSymbol) }),
});

export const workspaceSymbols = defineOperation({
  name: 'lsp.workspaceSymbols',
  scope: 'project',
  effect: 'read',
  input: z.object({ query: z.string(), language: z.string().optional(), ...paging, ...patience }),
  output: Page.extend({ items: z.array(SourceSymbol) }),
});

export const CallDirection = z.enum(['incoming', 'outgoing']);
export type CallDirection = z.infer<typeof CallDirection>;

/** A function or the like, at its name. */
export const Callable = z.object({ name: z.string(), kind: z.string(), ...inFile, ...point });
export type Callable = z.infer<typeof Callable>;

/** `from` calls `to`, at these places in the file of `from`. */
export const CallEdge = z.object({
  direction: CallDirection,
  depth: z.int(),
  from: Callable,
  to: Callable,
  call_sites: z.array(z.object(point)),
  call_sites_omitted: z.int().optional(),
});
export type CallEdge = z.infer<typeof CallEdge>;

export const callHierarchy = defineOperation({
  name: 'lsp.callHierarchy',
  scope: 'project',
  effect: 'read',
  input: z.object({
    ...inFile,
    ...SourcePlace.shape,
    directions: z.array(CallDirection),
    depth: z.int().min(1).max(2),
    ...paging,
    ...patience,
  }),
  output: Page.extend({ roots: z.array(Callable), items: z.array(CallEdge), word: z.string() }),
});

export const hoverAt = defineOperation({
  name: 'lsp.hover',
  scope: 'project',
  effect: 'read',
  input: z.object({ ...inFile, ...SourcePlace.shape, ...patience }),
  output: z.object({ text: z.string(), word: z.string(), doubt }),
});

export const SourceDiagnostic = z.object({
  severity: z.enum(['error', 'warning', 'information']),
  ...SourceProblem.omit({ path: true }).shape,
});
export type SourceDiagnostic = z.infer<typeof SourceDiagnostic>;

export const documentDiagnostics = defineOperation({
  name: 'lsp.diagnostics',
  scope: 'project',
  effect: 'read',
  input: z.object({ ...inFile, ...paging, ...patience }),
  /** `limitation` is what this server never finds. */
  output: Page.extend({ items: z.array(SourceDiagnostic), timedOut: z.boolean(), limitation: z.string().optional() }),
});

export const renameSymbol = defineOperation({
  name: 'lsp.rename',
  scope: 'project',
  effect: 'once',
  input: z.object({
    ...inFile,
    ...SourcePlace.shape,
    ...patience,
    newName: z.string(),
    revision: z.string().optional(),
    dryRun: z.boolean(),
    sessionId: OpaqueId.optional(),
  }),
  output: EditOutcome.extend({ oldName: z.string(), edits: z.int(), stillMentionedIn: z.array(z.string()) }),
});
