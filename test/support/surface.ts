import type { JsonSchema } from '@farhand/tooling';
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { folder } from './folders.js';

export interface ToolFacts {
  name: string;
  aliases?: string[];
  scopes: string[];
  effect: string;
  target: string;
  role: string;
  schema: JsonSchema;
}

/**
 * Every route, tool and scope of the built server, so that a new one is tested from the moment it exists. A process
 * of its own finds them, since loading the server through Jest costs several times as much.
 */
export function serverSurface(): {
  routes: string[];
  tools: ToolFacts[];
  workflowTools: ToolFacts[];
  scopes: string[];
} {
  const script = fileURLToPath(new URL('print-surface.mjs', import.meta.url));
  return JSON.parse(execFileSync(process.execPath, [script, folder()], { encoding: 'utf8', maxBuffer: Infinity }));
}
