import { posix } from 'node:path';
import { isTestPath } from '../../files/test-paths.js';
import type { Place } from './adapter.js';

const WORD = /[^\s"'`;&|()=<>]+/g;
const NOT_A_DEFINITION = /^\.\.\/|node_modules\/|(^|\/)package\.json$|\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inl)$/i;
const TASK_FILES = new Map([
  ['make', ['GNUmakefile', 'makefile', 'Makefile']],
  ['just', ['justfile', 'Justfile', 'JUSTFILE', '.justfile']],
  ['turbo', ['turbo.json', 'turbo.jsonc']],
  ['nx', ['nx.json', 'project.json']],
  ['bun', ['bunfig.toml']],
]);

/**
 * All that a command line reaches: package scripts with their pre and post scripts, files that these name, and what
 * shell scripts among those name in turn. Tests are left out, because they are also run in their opening form, and so
 * are the C and C++ sources that a Makefile names.
 */
export async function reachedBy({ source, dir }: Place, commandLine: string): Promise<Record<string, string>> {
  const manifest = await source.manifest<Record<'scripts' | 'wireit', Record<string, unknown>>>(dir, 'package.json');
  const scripts = { ...manifest.scripts };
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
      // Wireit keeps a script's command, and the scripts that it needs, in a table of its own.
      const wired = manifest.wireit?.[script] as { command?: unknown; dependencies?: unknown } | null | undefined;
      const label = `"wireit.${script}" in ${posix.join(dir, 'package.json')}`;
      if (wired) reach(label, `wireit ${JSON.stringify([wired.command, wired.dependencies])}`, true);
    }
  };

  for (const text of texts) {
    const callsScripts = /\b(npm|pnpm|yarn|bun|run-[sp]|npm-run-all|concurrently|turbo|wireit)\b|--run\b/.test(text);
    for (const word of new Set(text.match(WORD))) {
      if (callsScripts)
        Object.keys({ ...scripts, ...manifest.wireit })
          .filter(namedBy(word))
          .forEach(reachScript);
      for (const file of TASK_FILES.get(word) ?? (/[./]/.test(word) ? [word] : [])) {
        const path = posix.join(dir, file);
        if (word.startsWith('/') || NOT_A_DEFINITION.test(path) || isTestPath(path)) continue;
        const bare = isTestPath(`${path}.js`) ? undefined : `${path}.js`;
        const content = (await source.text(path)) ?? (bare && (await source.text(bare)));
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
