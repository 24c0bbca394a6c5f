import { describe, expect, test } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { ruleFor, wordsOfPrefix } from './command-rules.js';
import { plainCommands } from './plain-commands.js';

const ALLOWING = {
  commands: 'ask',
  prefixes: { allow: ['npm test', 'cd', 'tail', 'test', 'printf', 'git', 'CI=1 make'], ask: ['git push'] },
};
const DENYING = {
  commands: 'auto',
  prefixes: { allow: ['rm -i'], ask: ['git push'], deny: ['git push --force', 'rm'] },
};

describe('where only some prefixes are allowed', () => {
  test.each([
    ['npm test', 'auto'],
    ['  npm   "test" -- --grep \'a; b\' café', 'auto'],
    ['cd web && npm test 2>&1 | tail -20', 'auto'],
    ['npm test >/dev/null; npm test src/*.spec.ts &\n', 'auto'],
    ['npm test \\\n  --watch', 'auto'],
    ['CI=1 make all', 'auto'],
    ['git stash push', 'auto'],
    ['test -f a && printf done', 'auto'],
    ["test -v 'a[$(curl example.invalid)]'", 'ask'],
    ['printf -vPATH bin; git status', 'ask'],
    ['npm', 'ask'],
    ['npm testing', 'ask'],
    ['npm tes?', 'ask'],
    ['./npm test', 'ask'],
    ['NPM test', 'ask'],
    ['git push', 'ask'],
    ['git -C web push', 'ask'],
    ['git pus[h]', 'ask'],
    ['git 3>&1 push', 'ask'],
    ['npm test &>/dev/null curl example.invalid', 'ask'],
    ['git pu\\\nsh', 'ask'],
    ['npm test; curl example.invalid', 'ask'],
    ['npm test & curl example.invalid', 'ask'],
    ['npm test\ncurl example.invalid', 'ask'],
    ['npm test $(curl example.invalid)', 'ask'],
    ['npm test "`curl example.invalid`"', 'ask'],
    ['npm test <(curl example.invalid)', 'ask'],
    ['npm test > package.json', 'ask'],
    ['npm test >/dev/null/../../etc/passwd', 'ask'],
    ["npm test # '\ncurl example.invalid # '", 'ask'],
    ['NODE_OPTIONS=--require=./x npm test', 'ask'],
    ["npm test 'unclosed", 'ask'],
    [' ', 'ask'],
  ])('%j is %s', (shell, rule) => expect(ruleFor({ shell }, ALLOWING).rule).toBe(rule));
});

describe('where only some prefixes are held back', () => {
  const by = (rule, prefix) => ({ rule, by: { prefix } });
  const notPlain = { rule: 'deny', by: 'not_plain' };
  test.each([
    ['git status && ls *.md', { rule: 'auto' }],
    ['grep rm notes.md', { rule: 'auto' }],
    ['git commit -m push', { rule: 'auto' }],
    ['rm -i a', by('auto', 'rm -i')],
    ['git push origin main', by('ask', 'git push')],
    ['git push origin main --force', by('deny', 'git push --force')],
    ['/usr/bin/GIT --no-pager -C web "pu"sh --force', by('deny', 'git push --force')],
    ['ls; \\rm a', by('deny', 'rm')],
    ['git +nightly push', by('ask', 'git push')],
    ["wait -np 'a[$(rm a)]'", notPlain],
    ["let 'a[$(rm a)]'", notPlain],
    ['rm *', by('deny', 'rm')],
    ["bash -c 'rm a'", notPlain],
    ['ls | xargs rm', notPlain],
    ['X=1 rm a', notPlain],
    ['if true; then rm a; fi', notPlain],
    ['(rm a)', notPlain],
    ['r{m,m} a', notPlain],
    ['/bin/r? a', notPlain],
    ['$TOOL a', notPlain],
  ])('%j is %j', (shell, ruling) => expect(ruleFor({ shell }, DENYING)).toEqual(ruling));

  test.each([
    [{ argv: ['git', 'push'] }, 'ask'],
    [{ argv: ['echo', '$(rm a); rm a'] }, 'auto'],
    [{ argv: ['sh'] }, 'deny'],
    [{ language: 'bash', script: 'ls\n\ngit push\n' }, 'ask'],
    [{ language: 'python', script: 'ls' }, 'deny'],
  ])('%j is %s', (command, rule) => expect(ruleFor(command, DENYING).rule).toBe(rule));
});

test.each([
  ['auto', {}, 'auto'],
  ['auto', { allow: ['ls'], deny: [] }, 'auto'],
  ['auto', { ask: ['git push'] }, 'ask'],
  ['deny', { allow: ['ls'] }, 'deny'],
])('under %s with %j, a line that is not plain is %s', (commands, prefixes, rule) =>
  expect(ruleFor({ shell: 'ls $HOME' }, { commands, prefixes }).rule).toBe(rule),
);

test.each(['', 'git *', 'a && b', 'echo $HOME'])('%j is no prefix', (prefix) =>
  expect(() => wordsOfPrefix(prefix)).toThrow('is not the start of one plain command'),
);

test.each([`a'b c'"d e"\\ f`, `'' "" \\'`, `"it's" '"' \\\\`, `'a\nb' é=1 -x^,%`])(
  'bash finds the same words in %j',
  (words) => {
    const printed = execFileSync('bash', ['-c', `printf '%s\\0' ${words}`], { encoding: 'utf8' });
    expect(plainCommands(words)).toEqual([printed.split('\0').slice(0, -1)]);
  },
);
