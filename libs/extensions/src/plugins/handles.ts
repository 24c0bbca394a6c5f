import { z } from 'zod';

// Each holds a runner's key and that runner's own word for the thing, so the server stores neither. Neither grants
// anything: the caller's right to the runner is checked at each use.

const BINDING = /^wc_pbind_([\w-]{16})([\w-]{8}):([\w.-]{1,64}):(\S{1,128})$/;
const CALL_ID = /^wc_pcall_([\w-]{16})([\w-]{16})$/;
const WHOLE = 'give it whole, as it was given to you';

export const BindingText = z.string().regex(BINDING, WHOLE);
export const CallIdText = z.string().regex(CALL_ID, WHOLE);

interface Binding {
  runnerKey: string;
  revision: string;
  plugin: string;
  tool: string;
}

/** It spells out the plugin and the tool, so that a person who is shown a call can tell what it does. */
export function writeBinding({ runnerKey, revision, plugin, tool }: Binding): string {
  return `wc_pbind_${runnerKey}${revision}:${plugin}:${tool}`;
}

export function readBinding(text: string): Binding {
  const [, runnerKey = '', revision = '', plugin = '', tool = ''] = BINDING.exec(text) ?? [];
  return { runnerKey, revision, plugin, tool };
}

export function writeCallId(runnerKey: string, callId: string): string {
  return `wc_pcall_${runnerKey}${callId}`;
}

export function readCallId(text: string): { runnerKey: string; callId: string } {
  const [, runnerKey = '', callId = ''] = CALL_ID.exec(text) ?? [];
  return { runnerKey, callId };
}
