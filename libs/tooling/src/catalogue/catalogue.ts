import type { Principal } from '../declaration/principal.js';
import type { Effect, ToolSpec } from '../declaration/tool.js';
import type { ObjectSchema } from './json-schema.js';
import type { RegisteredTool } from './registered-tool.js';

export { type JsonSchema, toJsonSchema } from './json-schema.js';

export const TOOL_SETS = ['default', 'readonly', 'all'] as const;
export type ToolSet = (typeof TOOL_SETS)[number];

const IN_SET: Record<ToolSet, (spec: ToolSpec) => boolean> = {
  default: ({ listing }) => listing === 'default',
  readonly: ({ listing, effect }) => isOffered(listing) && effect === 'read',
  all: ({ listing }) => isOffered(listing),
};

function isOffered(listing: ToolSpec['listing']): boolean {
  return listing === 'default' || listing === 'extended';
}

export function servesApp({ listing, opensApp, usedByApp = false }: ToolSpec, hasApps = false): boolean {
  return listing === 'app' || opensApp !== undefined || (usedByApp && hasApps);
}

interface Hints {
  readOnlyHint: boolean;
  destructiveHint: boolean;
  openWorldHint: boolean;
}

// ChatGPT requires all three on every tool, so the protocol's defaults are spelled out.
const HINTS: Record<Effect, Hints> = {
  read: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
  record: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  create: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  edit: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
  command: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};

export interface ListedTool {
  name: string;
  description: string;
  inputSchema: ObjectSchema;
  annotations: Hints;
  _meta?: { ui: { resourceUri: string } | { visibility: ['app'] } };
}

/** The tools of a set that this caller has the scopes for. */
export function toolsFor(
  tools: readonly RegisteredTool[],
  set: ToolSet,
  { scopes }: Principal,
  hasApps = false,
): RegisteredTool[] {
  const isForApps = (spec: ToolSpec): boolean =>
    hasApps && servesApp(spec, hasApps) && (set !== 'readonly' || spec.effect === 'read');
  return tools.filter(
    ({ spec }) => (IN_SET[set](spec) || isForApps(spec)) && spec.scopes.every((scope) => scopes.includes(scope)),
  );
}

export function listEntry(tool: RegisteredTool, hasApps = false): ListedTool {
  const { name, description, effect, opensApp } = tool.spec;
  const entry: ListedTool = { name, description, inputSchema: tool.inputSchema('brief'), annotations: HINTS[effect] };
  if (opensApp) entry._meta = { ui: { resourceUri: opensApp } };
  else if (servesApp(tool.spec, hasApps)) entry._meta = { ui: { visibility: ['app'] } };
  return entry;
}
