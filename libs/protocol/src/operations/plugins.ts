import { z } from 'zod';
import { defineOperation } from '../operation.js';

const JsonObject = z.record(z.string(), z.unknown());

export const PluginTool = z.object({
  name: z.string().regex(/^[^\s\p{C}]{1,128}$/u, 'use 1 to 128 characters, and no spaces'),
  title: z.string().nullish(),
  description: z.string().nullish(),
  inputSchema: JsonObject,
  outputSchema: JsonObject.nullish(),
});
export type PluginTool = z.infer<typeof PluginTool>;

export const PluginState = z.object({
  plugin: z.string(),
  name: z.string(),
  status: z.enum(['ready', 'starting', 'failed']),
  tool_count: z.int().optional(),
  problem: z.string().optional(),
});
export type PluginState = z.infer<typeof PluginState>;

/** How a start went, for the runner's owner alone. */
export const PluginTrial = PluginState.extend({ stderr_tail: z.string().optional() });
export type PluginTrial = z.infer<typeof PluginTrial>;

const ToolSummary = z.object({ name: z.string(), description: z.string() });

/** The ids of the projects in which the caller is at least a developer, unless they own the runner. */
const PluginRights = z.union([z.literal('owner'), z.array(z.string())]);
export type PluginRights = z.infer<typeof PluginRights>;

/** How long the answer may wait for a plugin that is starting or working. */
const waitMs = z.int().min(0);
const asked = { standing: PluginRights, waitMs };

export const listPlugins = defineOperation({
  name: 'plugins.list',
  scope: 'runner',
  effect: 'read',
  input: z.object(asked),
  /** `projects` are those whose sessions are told of the plugin. */
  output: z.array(PluginState.extend({ projects: z.array(z.string()) })),
});

export const listPluginTools = defineOperation({
  name: 'plugins.tools',
  scope: 'runner',
  effect: 'read',
  input: z.object({ ...asked, plugin: z.string() }),
  output: z.array(ToolSummary),
});

export const describePluginTool = defineOperation({
  name: 'plugins.describe',
  scope: 'runner',
  effect: 'read',
  input: z.object({ ...asked, plugin: z.string(), tool: z.string() }),
  /** The revision stands for the tool's schemas in this run of its program. */
  output: z.object({ tool: PluginTool, revision: z.string().regex(/^[\w-]{8}$/) }),
});

const PluginAnswer = z.object({
  isError: z.boolean(),
  text: z.string(),
  structured: JsonObject.optional(),
  images: z.array(z.object({ data: z.string(), mimeType: z.string() })),
  /** Where the text goes on, if it was cut. */
  nextOffset: z.int().optional(),
});
export type PluginAnswer = z.infer<typeof PluginAnswer>;

const awaited = { ...asked, callId: z.string().max(64), maxBytes: z.int().min(1024) };
const Progress = z.union([PluginAnswer, z.literal('pending')]);
export type PluginProgress = z.infer<typeof Progress>;

export const callPluginTool = defineOperation({
  name: 'plugins.call',
  scope: 'runner',
  effect: 'once',
  input: z.object({ ...awaited, plugin: z.string(), tool: z.string(), revision: z.string(), arguments: JsonObject }),
  output: Progress,
});

/** Of a call that was pending, or whose text was cut. */
export const readPluginResult = defineOperation({
  name: 'plugins.result',
  scope: 'runner',
  effect: 'read',
  input: z.object({ ...awaited, offset: z.int().min(0) }),
  output: Progress,
});

export const checkPlugin = defineOperation({
  name: 'plugins.check',
  scope: 'runner',
  effect: 'once',
  input: z.object({ plugin: z.string(), waitMs }),
  output: PluginTrial.extend({ tools: z.array(ToolSummary) }),
});

export const reloadPlugins = defineOperation({
  name: 'plugins.reload',
  scope: 'runner',
  effect: 'once',
  input: z.object({ waitMs }),
  output: z.array(PluginTrial),
});
