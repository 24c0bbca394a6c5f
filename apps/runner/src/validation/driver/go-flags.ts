import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** These leave tests out, stop early, or put another program or other source in the place of the project's. */
const HIDING = /^["']?--?(test\.)?(run|skip|short|list|failfast|count|fuzz|exec|toolexec|overlay|modfile|vet|c|n)\b/;

/**
 * The user's `GOFLAGS` without those that hide results, and with the test cache off. The variable replaces what
 * `go env -w` has stored, so those flags are carried over.
 */
export function goFlags(): string {
  const flags = (process.env.GOFLAGS || storedFlags()).match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
  return [...flags.filter((flag) => !HIDING.test(flag)), '-count=1'].join(' ');
}

function storedFlags(): string {
  const { GOENV, XDG_CONFIG_HOME } = process.env;
  if (GOENV === 'off') return '';
  try {
    const settings =
      process.platform === 'darwin'
        ? join(homedir(), 'Library/Application Support')
        : XDG_CONFIG_HOME || join(homedir(), '.config');
    const text = readFileSync(GOENV || join(settings, 'go/env'), 'utf8');
    return text.match(/(?<=^GOFLAGS=).*/gm)?.at(-1) ?? '';
  } catch {
    return '';
  }
}
