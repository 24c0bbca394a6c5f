// Faults for the replay benchmark, and the removal of the tests that catch them.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const SWAPS = [
  [' === ', ' !== '],
  [' !== ', ' === '],
  [' == ', ' != '],
  [' != ', ' == '],
  [' >= ', ' < '],
  [' + 1', ' + 2'],
];
const SOURCE = /\.([jt]s|py|go|rs|c)$/;
const NOT_PRODUCT =
  /(^|\/)(tests?|examples?|_examples|bench\w*|fuzz\w*|docs?|scripts|profiler)[/.]|[._]test\.|(^|\/)(setup|build)\.|\.config\./;

/** One-line faults in a project's own code, in an order that the seed decides. */
export function faultsIn(dir, seed) {
  const rank = (text) => createHash('sha256').update(`${seed} ${text}`).digest('hex');
  const faults = filesOf(dir)
    .filter((path) => SOURCE.test(path) && !NOT_PRODUCT.test(path))
    .flatMap((path) => {
      const [code] = read(dir, path).split('#[cfg(test)]');
      return code.split('\n').flatMap((line) => {
        const swap = /^\s*(\/\/|#|\*|>>>|\.\.\.)/.test(line) ? undefined : SWAPS.find(([from]) => line.includes(from));
        return swap
          ? {
              rank: rank(path + line),
              plant: () => edit(dir, path, (text) => text.replace(`${line}\n`, () => `${line.replace(...swap)}\n`)),
            }
          : [];
      });
    });
  return faults.sort((a, b) => a.rank.localeCompare(b.rank));
}

/** Takes each test out in the simplest way that its language allows. False if none could be. */
export function removeTests(dir, tests) {
  const everywhere = (files, change) =>
    filesOf(dir).filter((path) => files.test(path) && edit(dir, path, change)).length > 0;
  const removals = tests.map(({ name, path = '' }) => {
    if (/\.[cm]?[jt]s$/.test(path)) return existsSync(join(dir, path)) && (rmSync(join(dir, path)), true);
    const word = /\w+/.exec(name.split('::').at(-1))?.[0] ?? '';
    return [
      everywhere(/\.py$/, (text) =>
        text
          .replaceAll(`def ${word}(self`, `def off_${word}(self`)
          .replace(new RegExp(`^def ${word}\\(`, 'm'), (head) => (word.startsWith('test') ? `def off_${word}(` : head)),
      ),
      everywhere(/_test\.go$/, (text) => text.replace(`func ${word}(`, `func Off${word}(`)),
      everywhere(/\.rs$/, (text) =>
        text.replace(new RegExp(`#\\[test\\](?=\\s+fn ${word}\\()`), '#[allow(dead_code)]'),
      ),
      everywhere(new RegExp(`/${word}\\.c$`), (text) => text.replace(/RUN_TEST\((\w+)\)/g, '(void)$1')),
    ].some(Boolean);
  });
  return removals.some(Boolean);
}

function filesOf(dir) {
  const listed = execFileSync('git', ['ls-files', '-z'], { cwd: dir, encoding: 'utf8' }).split('\0');
  return listed.filter((path) => path && existsSync(join(dir, path)));
}

function read(dir, path) {
  return readFileSync(join(dir, path), 'utf8');
}

function edit(dir, path, change) {
  const text = existsSync(join(dir, path)) ? read(dir, path) : '';
  const changed = change(text);
  if (changed !== text) writeFileSync(join(dir, path), changed);
  return changed !== text;
}
