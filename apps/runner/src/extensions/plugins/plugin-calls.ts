import {
  DomainError,
  type InputOf,
  type PluginAnswer,
  type PluginProgress,
  callPluginTool,
  readPluginResult,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles } from '../../connection/handles.js';
import { within } from '../../pacing/time-limits.js';
import { pageOf, toAnswer } from './answer.js';
import { Providers } from './providers.js';

const KEEP_MS = 15 * 60 * 1000;
const MAX_KEPT = 16;

interface KeptCall {
  plugin: string;
  answer: Promise<PluginAnswer>;
}

/** Calls a plugin's tools, and keeps for a while each answer that its call could not deliver whole. */
@Injectable()
export class PluginCalls {
  private readonly kept = new Map<string, KeptCall>();
  /** Oldest first. A call that is still running is never dropped. */
  private readonly finished: string[] = [];

  constructor(private readonly providers: Providers) {}

  @Handles(callPluginTool)
  async call(request: InputOf<typeof callPluginTool>): Promise<PluginProgress> {
    const { plugin, callId, waitMs, maxBytes } = request;
    const answer = this.send(request).then((result) => toAnswer(result, maxBytes));
    const progress = await progressOf(answer, waitMs, 0, maxBytes);
    if (progress === 'pending' || progress.nextOffset !== undefined) this.keep(callId, { plugin, answer });
    return progress;
  }

  @Handles(readPluginResult)
  result({ callId, standing, waitMs, offset, maxBytes }: InputOf<typeof readPluginResult>): Promise<PluginProgress> {
    const call = this.kept.get(callId);
    const isOpen = this.providers.openTo(standing).some(({ settings }) => settings.id === call?.plugin);
    if (call && (isOpen || standing === 'owner')) return progressOf(call.answer, waitMs, offset, maxBytes);
    throw new DomainError(
      'unknown_plugin_call',
      'The runner does not have that result: it is old, or the runner has restarted.',
      'Find out what the call did before you repeat it.',
    );
  }

  private send(request: InputOf<typeof callPluginTool>): Promise<unknown> {
    const provider = this.providers.openTo(request.standing).find(({ settings }) => settings.id === request.plugin);
    const connection = provider?.isReady ? provider.connection : undefined;
    const tool = connection?.tools.find(({ name }) => name === request.tool);
    if (tool && connection?.revisionOf(tool) === request.revision) return connection.call(tool, request.arguments);
    throw new DomainError(
      'stale_plugin_binding',
      'The plugin has restarted or gone, or the tool has changed.',
      'Nothing was sent. Describe the tool again.',
    );
  }

  private keep(callId: string, call: KeptCall): void {
    this.kept.set(callId, call);
    void Promise.allSettled([call.answer]).then(() => {
      this.finished.push(callId);
      for (const old of this.finished.splice(0, this.finished.length - MAX_KEPT)) this.kept.delete(old);
      setTimeout(() => this.kept.delete(callId), KEEP_MS).unref();
    });
  }
}

async function progressOf(
  answer: Promise<PluginAnswer>,
  waitMs: number,
  offset: number,
  maxBytes: number,
): Promise<PluginProgress> {
  const whole = await within(waitMs, answer);
  return whole ? pageOf(whole, offset, maxBytes) : 'pending';
}
