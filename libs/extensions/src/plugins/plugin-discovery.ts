import {
  DomainError,
  checkPlugin,
  clip,
  continuation,
  describePluginTool,
  firstThatFit,
  jsonBytes,
  listPluginTools,
  listPlugins,
  reloadPlugins,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { writeBinding } from './handles.js';
import { PluginAccess, type PluginHost } from './plugin-access.js';
import type { PluginRequest, PluginResult } from './plugin-schemas.js';

const FRAME_BYTES = 2048;
const MAX_DESCRIPTION = 4096;
/** A list of plugins says `starting` rather than wait long for the slowest. */
const LIST_WAIT_MS = 5000;

/** The actions that find plugins and their tools, and those by which a runner's owner manages them. */
@Injectable()
export class PluginDiscovery {
  constructor(
    private readonly access: PluginAccess,
    private readonly hub: RunnerHub,
  ) {}

  async list(request: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { runner, plugin } = request;
    if (plugin !== undefined) {
      const { key, clientId, standing } = await this.access.choose(call, runner);
      const asked = { plugin, standing, waitMs: timeLeft(call) };
      const [tools, more] = page(await this.hub.callRunner(key, listPluginTools, asked, call.signal), request, call);
      return { runner: clientId, plugin, tools, ...more };
    }
    const isOne = (runner ?? call.project) !== undefined;
    const hosts = isOne ? [await this.access.choose(call, runner)] : await this.access.all(call.principal);
    const unavailable: { runner: string; reason: string }[] = [];
    const lists = hosts.map(async ({ key, clientId, standing }) => {
      try {
        const asked = { standing, waitMs: Math.min(LIST_WAIT_MS, timeLeft(call)) };
        const states = await this.hub.callRunner(key, listPlugins, asked, call.signal);
        return states.map(({ projects, ...state }) => ({ runner: clientId, ...state }));
      } catch (error) {
        if (isOne || !(error instanceof DomainError)) throw error;
        unavailable.push({ runner: clientId, reason: error.kind });
        return [];
      }
    });
    const [plugins, more] = page((await Promise.all(lists)).flat(), request, call);
    return { plugins, unavailable: unlessEmpty(unavailable), ...more };
  }

  async describe({ runner, plugin = '', tool: name = '' }: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { key, standing } = await this.access.choose(call, runner);
    const asked = { plugin, tool: name, standing, waitMs: timeLeft(call) };
    const { tool, revision } = await this.hub.callRunner(key, describePluginTool, asked, call.signal);
    const description = tool.description ?? tool.title;
    return {
      binding: writeBinding({ runnerKey: key, revision, plugin, tool: name }),
      description: description ? clip(description, MAX_DESCRIPTION) : undefined,
      input_schema: tool.inputSchema,
      output_schema: tool.outputSchema ?? undefined,
    };
  }

  async check({ runner, plugin = '' }: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { key } = await this.owned(call, runner);
    const { tools, ...trial } = await this.hub.callRunner(
      key,
      checkPlugin,
      { plugin, waitMs: timeLeft(call) },
      call.signal,
    );
    const shown = firstThatFit(tools, call.maxResultBytes - FRAME_BYTES);
    return { ...trial, ready: trial.status === 'ready', tools: unlessEmpty(shown) };
  }

  async reload({ runner }: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { key } = await this.owned(call, runner);
    const trials = await this.hub.callRunner(key, reloadPlugins, { waitMs: timeLeft(call) }, call.signal);
    // Every plugin must be accounted for, and check gives any one's output.
    const fits = jsonBytes(trials) <= call.maxResultBytes - FRAME_BYTES;
    return { plugins: fits ? trials : trials.map(({ stderr_tail, ...state }) => state) };
  }

  async owned(call: ToolCall, runner: string | undefined): Promise<PluginHost> {
    const host = await this.access.choose(call, runner);
    if (host.standing === 'owner') return host;
    throw new DomainError('permission_denied', "Only a runner's owner checks or reloads its plugins.", 'Ask them to.');
  }
}

export function timeLeft({ waitUntil }: ToolCall): number {
  return Math.max(0, waitUntil - Date.now());
}

function page<Item>(items: Item[], request: PluginRequest, call: ToolCall): [Item[], PluginResult] {
  const { offset = 0 } = request;
  const shown = firstThatFit(items.slice(offset), call.maxResultBytes - FRAME_BYTES);
  const next = offset + shown.length;
  const rest = continuation('plugin_tool', { ...call.selector, ...request, offset: next });
  return [shown, next < items.length ? { continuation: rest } : {}];
}
