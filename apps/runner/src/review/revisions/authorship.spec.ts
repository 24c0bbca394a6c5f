import { expect, test } from '@jest/globals';
import { Authorship } from './authorship.js';

const state = (sha256?: string) => (sha256 ? { sha256 } : undefined);
const step = (before?: string, after?: string, more = {}) => ({
  path: 'a',
  before: state(before),
  after: state(after),
  ...more,
});

test.each([
  ['edit', [step('1', '2'), step('2', '3')], []],
  ['command', [step('1', '2'), step('2', '3', { job: 'j' })], []],
  ['uncertain', [step('1', '3', { job: 'j', uncertain: true })], []],
  ['mixed', [step('2', '3')], []],
  ['mixed', [step('1', '2')], [step('2', '3')]],
  ['mixed', [step('1', '2'), step('4', '3')], []],
  ['another_session', [], [step('1', '3')]],
  ['someone_else', [], [step('1', '2')]],
  ['someone_else', [step('1', '3', { repo: '.git' })], []],
])('a file that went from 1 to 3 is by %s after %j', (author, own, others) => {
  expect(new Authorship(own, others).of([['a', { before: '1', after: '3' }]])).toBe(author);
});

test("a rename is the session's only if both of its halves are", () => {
  const authorAfter = (own) =>
    new Authorship(own, []).of([
      ['a', { before: '1' }],
      ['b', { after: '1' }],
    ]);
  expect([[step('1', '1', { to: 'b' })], [step('1')], []].map(authorAfter)).toEqual(['edit', 'mixed', 'someone_else']);
});
