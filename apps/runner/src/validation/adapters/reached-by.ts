import { posix } from 'node:path';
import type { Place } from './adapter.js';

const WORD = /[^\s"'`;&|()=<>]+/g;
const NOT_A_DEFINITION = /^\.\.\/|node_modules\/|(^|\/)package\.json$|[._-](test|spec)\.[cm]?[jt]sx?$/;
const TASK_FILES = new Map([
  ['make', ['GNUmakefile', 'makefile', 'Makefile']],
  ['just', ['justfile', 'Justfile', 'JUSTFILE', '.justfile']],
  ['turbo', ['turbo.json', 'turbo.jsonc']],
]);

/**
 * All that a command line reaches: package scripts with their pre and post scripts, files that these name, and what
 * shell scripts among those name in turn. Test files are left out, because writing tests is the work itself.
 */
export async function reachedBy({ source, dir }: Place, commandLine: string): Promise<Record<string, string>> {
  const scripts = { ...(await source.manifest<{ scripts: Record<string, unknown> }>(dir, 'package.json')).scripts };
  const reached = new Map<string, string>();
  const texts = [commandLine];
  const reach = (label: string, text: string, isShell: boolean): void => {
    if (!reached.has(label) && isShell) texts.push(text);
    reached.set(label, text);
  };
  const reachScript = (called: string): void => {
    for (const script of [`pre${called}`, called, `post${called}`]) {
      const text = scripts[script];
      if (typeof text === 'string') reach(`script "${script}" in ${posix.join(dir, 'package.json')}`, text, true);
    }
  };

  for (const text of texts) {
    const callsScripts = /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently|turbo)\b|--run\b/.test(text);
    for (const word of new Set(text.match(WORD))) {
      if (callsScripts) Object.keys(scripts).filter(namedBy(word)).forEach(reachScript);
      for (const file of TASK_FILES.get(word) ?? (/[./]/.test(word) ? [word] : [])) {
        const path = posix.join(dir, file);
        if (word.startsWith('/') || NOT_A_DEFINITION.test(path)) continue;
        const content = (await source.text(path)) ?? (await source.text(`${path}.js`));
        if (content !== undefined)
          reach(path, content, /(\.sh|makefile|justfile)$/i.test(path) || /^#!.*\b(ba|z)?sh\b/.test(content));
      }
    }
  }
  return Object.fromEntries(reached);
}

/** `npm:lint` and `test:*` are how the parallel runners name scripts. */
function namedBy(word: string): (script: string) => boolean {
  const [start = '', wildcard] = word.replace(/^(npm|pnpm|yarn):/, '').split('*');
  return (script) => (wildcard === undefined ? script === start : start.includes(':') && script.startsWith(start));
}
