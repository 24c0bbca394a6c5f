import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { damaged, seeded } from '../../../../test/support/fuzz.js';
import { Diagnostics } from './diagnostics.js';

const STDERR = [
  'rg: DEBUG|ignore::walk|walk.rs:1: ignoring ./secret/a: Ignore(IgnoreMatch(Gitignore(x)))\n' +
    'rg: ./secret/b: Permission denied (os error 13)\nrg: ./c: IO error',
  'rg: regex parse error:\n    (\nerror: unclosed group',
];

test("whatever ripgrep complains of, no secret's name is shown and a crash is a failure", () => {
  const property = fc.property(damaged(STDERR, 'rg: ', './', ': '), (stderr) => {
    const diagnostics = new Diagnostics({ hides: (path) => path.includes('secret') });
    for (const line of stderr.split('\n')) diagnostics.read(line);
    expect(JSON.stringify([diagnostics.ignored, diagnostics.unreadable])).not.toContain('secret');
    expect(diagnostics.failure('SIGSEGV')?.next).toBeTruthy();
  });
  fc.assert(property, seeded(300));
});
