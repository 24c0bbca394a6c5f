import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { prepareToolchains } from './any-toolchain.js';
import { ask } from './ask.js';
import { compilerLine } from './c-compiler.js';
import { forgetSharedBuilds } from './cargo-caches.js';
import type { Format, StepContext } from './format.js';
import { Tap } from './tap.js';

const HELD_LINES = 10_000;
const HELD_LENGTH = 2000;
const INSTALLED = /(^|\/)(\.?venv|node_modules)(\/|$)/;
const MAKES_FOLDER = /^\t[\s@-]*(mkdir|\$[({]MKDIR\w*[)}]) [^;&|]*$/;
const OWN_LINE = /^g?make(?:\[\d+\])?: (.*)/;

export const make: Format = {
  missing:
    /^(g?make(\[\d+\])?: [\w+.-]+: (No such file or directory|Command not found)|\S*sh: (line )?(\d+: )?[\w+.-]+: (command )?not found)$/,
  prepare: prepareToolchains,

  async settle(context) {
    const kept = (await madeOnce(context)).map((target) => `--old-file=${target}`);
    return { argv: [...context.step.argv, ...kept] };
  },

  read(context) {
    const { step, found } = context;
    const isTest = step.check.action === 'test';
    const tap = new Tap(found);
    const folders = [step.cwd];
    const held: string[] = [];
    let failedRecipes = 0;
    return {
      line(text) {
        const own = OWN_LINE.exec(text)?.[1] ?? '';
        const [, entered] = /^Entering directory [`'](.+)'$/.exec(own) ?? [];
        if (entered && !folders.includes(entered)) folders.unshift(entered);
        // A make that fails gives 2, which each make above it repeats.
        if (/^\*\*\* (?!.*Error 2$)/.test(own)) failedRecipes++;
        if (isTest && /^g?make: Nothing to be done for/.test(text)) found.count();
        if (isTest) tap.line(text);
        if (/(error|warning): |undefined |multiple definition/.test(text) && held.length < HELD_LINES)
          held.push(text.slice(0, HELD_LENGTH));
        return text;
      },
      async finish(exitCode) {
        tap.end();
        // Tests that pass may print a compiler's errors, as those of a compiler do.
        for (const text of held) if (exitCode !== 0 || text.includes(': warning: ')) compilerLine(text, folders, found);
        // One recipe's output does not explain the failure of another.
        if (failedRecipes > 1) found.details.partial = true;
        await forgetSharedBuilds(context);
      },
    };
  },
};

/**
 * File times do not show every change, so every target is made again. That leaves out these, if they are there:
 * folders, which `mkdir` refuses to make twice, and installed dependencies.
 */
async function madeOnce({ step }: StepContext): Promise<string[]> {
  const argv = ['make', '--print-data-base', '--question', '--no-builtin-rules', '.DEFAULT'];
  const { stdout } = await ask(argv, { cwd: step.cwd, env: { ...step.env, LC_ALL: 'C' } });
  const rules = stdout.slice(stdout.lastIndexOf('\n# Files\n')).split('\n\n');
  return rules.flatMap((rule) => {
    const target = /^([^#\s][^:\n]*):/m.exec(rule)?.[1];
    const recipe = rule
      .split('\n')
      .filter((line) => line.startsWith('\t') && line.trim() && !/^\t[\s@]*echo /.test(line));
    if (!target || recipe.length === 0 || !existsSync(resolve(step.cwd, target))) return [];
    return INSTALLED.test(target) || recipe.every((line) => MAKES_FOLDER.test(line)) ? [target] : [];
  });
}
