// Where a machine has no sandbox, commands run unconfined only once the runner's owner has agreed.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import type { Environment } from './environment.js';

const FILE = 'unconfined-consent';

/** The container image agrees for itself, since the container is then the sandbox. */
export function hasConsented(environment: Environment, dataDir: string): boolean {
  return environment.get('SANDBOX_OPTIONAL') === 'true' || existsSync(join(dataDir, FILE));
}

/** Asks at a terminal, and remembers a yes. */
export async function obtainConsent(environment: Environment, dataDir: string, problem: string): Promise<boolean> {
  if (hasConsented(environment, dataDir)) return true;
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false;
  // Not as a terminal, so that Ctrl-C still ends the command.
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const question = `This machine has no sandbox (${problem}).\nLet commands run unconfined, able to do whatever your account can? [y/N] `;
  const answer = await Promise.race([
    lines.question(question),
    new Promise<string>((end) => lines.once('close', () => end(''))),
  ]);
  lines.close();
  const agrees = /^y(?:es)?$/i.test(answer.trim());
  if (agrees) writeFileSync(join(dataDir, FILE), 'Delete this file to be asked again.\n');
  return agrees;
}
