// The step's environment switches their caches off. These drop the flags that outweigh it, or that leave tasks out.
import type { Tool } from './tool.js';

export const turbo: Tool = {
  programs: ['turbo'],
  delegates: true,
  intercept: ({ without, setArguments }) => {
    const given = process.argv.slice(2);
    const other =
      /^(bin|boundaries|daemon|gen|generate|info|link|login|logout|ls|prune|query|telemetry|unlink|watch|-.*)$/;
    if (other.test(given[0] ?? '-')) return;
    const optional: [RegExp, RegExp] = [/^--(force|remote-only|env-mode)$/, /^(true|false|strict|loose|infer)$/];
    const args = without(given, /^--(affected|continue|no-cache)$/, /^--cache$/, optional);
    setArguments(args, ['--continue']);
  },
};

export const nx: Tool = {
  programs: ['nx'],
  delegates: true,
  intercept: ({ without, setArguments }) => {
    const args = without(process.argv.slice(2), /^--nx-?bail$/i);
    if (args[0] !== 'affected') {
      setArguments(args, []);
      return;
    }
    setArguments(['run-many', ...without(args.slice(1), /^--(uncommitted|untracked)$/, /^--(base|head|files)$/)], []);
  },
};

/** It has no setting against skipping a script whose listed inputs are as they were, so it is shown no earlier run. */
export const wireit: Tool = {
  programs: ['wireit'],
  delegates: true,
  intercept: ({ require }) => {
    const files = require('node:fs/promises') as { readFile: (path: unknown, options: unknown) => Promise<unknown> };
    const { readFile } = files;
    files.readFile = (path, options) =>
      readFile(/\/\.wireit\/[^/]+\/fingerprint$/.test(String(path)) ? `${String(path)}.none` : path, options);
    (require('node:module') as typeof import('node:module')).syncBuiltinESMExports();
  },
};
