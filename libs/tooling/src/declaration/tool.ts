import type { Command, EditPreview } from '@farhand/protocol';
import { DiscoveryService } from '@nestjs/core';
import type { z } from 'zod';
import type { Role, Scope } from './principal.js';
import type { ProjectCall, ProjectHandle, SessionCall, ToolCall } from './tool-call.js';

/**
 * What a tool may change. MCP's hints, a session's guards and `idempotency_key` all follow from it.
 * - `read`: nothing that the caller would notice.
 * - `record`: only Farhand's own records, such as a session or a checkpoint.
 * - `create`: adds to the runner's disk, and overwrites nothing.
 * - `edit`: may overwrite or delete.
 * - `command`: runs, feeds or stops a program.
 */
export type Effect = 'read' | 'record' | 'create' | 'edit' | 'command';

/**
 * What a call acts on. All but `none` gain the arguments `project` and `session_id`, which the invoker resolves.
 * - `project`: either argument names the project.
 * - `session`: `session_id` is required, and has a project.
 * - `optional`: both may be left out.
 */
export type Target = 'none' | 'optional' | 'project' | 'session';

/**
 * `default` is in every `tools/list`, `extended` in `?tools=all` and the manifest, `hidden` only by exact name.
 * `app` is for an MCP App and not for the model: its calls enter no session's ledger.
 */
export type Listing = 'default' | 'extended' | 'hidden' | 'app';

/** Tools that are served together, and whose names are unique only among themselves. */
export type Suite = 'coding' | 'workflows';

export const CATEGORIES = [
  'runtime',
  'projects',
  'sessions',
  'files',
  'navigation',
  'artifacts',
  'checkpoints',
  'extensions',
  'commands',
  'validation',
  'review',
  'goals',
  'apps',
  'workflows',
] as const;
export type Category = (typeof CATEGORIES)[number];

export interface ToolSpec<
  On extends Target = Target,
  In extends z.ZodObject = z.ZodObject,
  Out extends z.ZodType = z.ZodType,
> {
  name: string;
  /** Other names for the same arguments. An older argument shape is a tool of its own in a `compat/` folder. */
  aliases?: readonly string[];
  /** At most 300 characters. */
  description: string;
  /** Default: `coding`. */
  suite?: Suite;
  category: Category;
  listing: Listing;
  /** All are required. */
  scopes: readonly Scope[];
  /** For a tool of several actions: what this one call needs instead. It sees the arguments unchecked. */
  scopesOf?(args: Record<string, unknown>): readonly Scope[];
  effect: Effect;
  /** For a tool of several actions, whose `effect` is then the greatest of them: what this one call may change. */
  effectOf?(input: z.output<In>): Effect;
  target: On;
  /** Needed in the call's project. Default: `developer` with the scope to write or run, else `viewer`. */
  role?: Role;
  /**
   * The tool does its work at most once for one `effectId`, however often it is run. A repeat whose first attempt
   * has no known outcome then runs again to find out, instead of answering `outcome_unknown`.
   */
  resumable?: boolean;
  /** No approval policy holds it back: it only ends work or asks a person, or its effects are calls of their own. */
  needsNoApproval?: boolean;
  /** The `ui://` resource that a host with MCP Apps shows for its result. Such a host always lists the tool. */
  opensApp?: string;
  /** An App calls it too. A host with Apps then lists it for the App, and its model uses `call_runtime_tool`. */
  usedByApp?: boolean;
  /** A closed session refuses every other tool that is not a `read`. */
  allowedWhenClosed?: boolean;
  /** Arguments besides `paths` without which it changes more, so that an empty one is refused. */
  narrowedBy?: readonly string[];
  /** Fields of its output that a text result leaves out while they say what the session was last told. */
  toldOnce?: readonly string[];
  /** Its caller may be new to the session, so later results tell everything again. */
  orients?: boolean;
  input: In;
  output: Out;
  /** The command that the caller wrote, for a policy's prefixes. They match any other tool by its name. */
  command?(input: z.output<In>): Command;
  /** A few words for the session's ledger, such as the paths or the command. They are redacted and cut there. */
  subject?(input: z.output<In>): string;
}

export function defineTool<On extends Target, In extends z.ZodObject, Out extends z.ZodType>(
  spec: ToolSpec<On, In, Out>,
): ToolSpec<On, In, Out> {
  return spec;
}

export type Input<Spec extends ToolSpec> = z.output<Spec['input']>;
export type Output<Spec extends ToolSpec> = z.input<Spec['output']>;

interface CallOn {
  none: ToolCall;
  optional: ToolCall;
  project: ProjectCall;
  session: SessionCall;
}

/** Texts by their labels. */
export type Background = Record<string, string>;

export interface ToolHandler<Spec extends ToolSpec = ToolSpec> {
  run: (input: Input<Spec>, call: CallOn[Spec['target']]) => Promise<Output<Spec>> | Output<Spec>;
  /** The projects that the call may change, where that is not just `call.project`. Their approval policies apply. */
  reach?: (input: Input<Spec>, call: CallOn[Spec['target']]) => Promise<ProjectHandle[]>;
  /** For a person who is asked to approve the call, where its arguments only refer to what it will do. */
  background?: (input: Input<Spec>, call: CallOn[Spec['target']]) => Promise<Background> | Background;
  /** For that person too: the diff that the call would make. */
  preview?: (input: Input<Spec>, call: CallOn[Spec['target']]) => Promise<EditPreview>;
}

export const DeclaredTool = DiscoveryService.createDecorator<ToolSpec>();

/** Declares a provider as the tool's handler. It does not compile unless `run` fits the schemas and the target. */
export function Tool<Spec extends ToolSpec>(
  spec: Spec,
): (handler: new (...dependencies: never[]) => ToolHandler<Spec>) => void {
  return DeclaredTool(spec);
}
