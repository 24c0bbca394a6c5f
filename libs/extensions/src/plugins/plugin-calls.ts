import {
  DomainError,
  type PluginProgress,
  callPluginTool,
  continuation,
  readPluginResult,
  recovery,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { readBinding, readCallId, writeCallId } from './handles.js';
import { PluginAccess, type PluginHost, elsewhere } from './plugin-access.js';
import { timeLeft } from './plugin-discovery.js';
import type { PluginRequest, PluginResult } from './plugin-schemas.js';

const FRAME_BYTES = 1024;

/** Sends a call to a plugin once, and collects what the first answer could not hold or wait for. */
@Injectable()
export class PluginCalls {
  constructor(
    private readonly access: PluginAccess,
    private readonly hub: RunnerHub,
  ) {}

  async send({ binding = '', arguments: args = {} }: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { runnerKey, revision, plugin, tool } = readBinding(binding);
    const host = await this.hostOf(runnerKey, call);
    const request = { ...terms(host, call), callId: call.effectId, plugin, tool, revision, arguments: args };
    const progress = await this.hub
      .callRunner(runnerKey, callPluginTool, request, call.signal)
      .catch((error: unknown) => {
        const describe = { ...call.selector, action: 'describe', runner: host.clientId, plugin, tool };
        if (error instanceof DomainError && error.kind === 'stale_plugin_binding')
          error.details.suggested_call = recovery('plugin_tool', describe);
        throw error;
      });
    return present(progress, writeCallId(runnerKey, call.effectId), call);
  }

  async collect({ call_id: id = '', offset = 0 }: PluginRequest, call: ToolCall): Promise<PluginResult> {
    const { runnerKey, callId } = readCallId(id);
    const request = { ...terms(await this.hostOf(runnerKey, call), call), callId, offset };
    return present(await this.hub.callRunner(runnerKey, readPluginResult, request, call.signal), id, call);
  }

  async hostOf(runnerKey: string, { principal, project }: ToolCall): Promise<PluginHost> {
    const host = await this.access.byKey(principal, runnerKey);
    if (project && project.runnerKey !== host.key) throw elsewhere();
    return host;
  }
}

function terms(
  { standing }: PluginHost,
  call: ToolCall,
): Pick<PluginHost, 'standing'> & { waitMs: number; maxBytes: number } {
  return { standing, waitMs: timeLeft(call), maxBytes: call.maxResultBytes - FRAME_BYTES };
}

function present(progress: PluginProgress, id: string, call: ToolCall): PluginResult {
  const collect = (offset?: number): PluginResult => ({
    continuation: continuation('plugin_tool', { ...call.selector, action: 'result', call_id: id, offset }),
  });
  if (progress === 'pending') return { execution_state: 'pending', ...collect() };
  const { isError, text, structured, images, nextOffset } = progress;
  call.report({ attachments: images.map((image) => ({ type: 'image', ...image })) });
  const result: PluginResult = {
    structured_content: structured,
    text: text === '' && structured ? undefined : text,
    ...(nextOffset !== undefined && { truncated: true, ...collect(nextOffset) }),
  };
  if (!isError) return result;
  throw new DomainError('plugin_tool_failed', "The plugin's tool reported an error.", 'Its own words are here.', {
    stateChanged: null,
    details: result,
  });
}
