import { describe, expect, test } from '@jest/globals';
import { addressOf, keyNamed } from './driver/steps.js';
import { explainFailure } from './failures.js';
import { changesBetween, compactTree, entriesWithin, linesWithin } from './page-text.js';

describe('what a caller writes', () => {
  test.each([
    ['localhost:3000', 'http://localhost:3000/'],
    ['HTTP://0.0.0.0:8000/é', 'http://localhost:8000/%C3%A9'],
    ['/cart?a=1', 'http://localhost:5173/cart?a=1'],
  ])('%s is %s', (given, url) => expect(addressOf(given, 'http://localhost:5173/shop')).toBe(url));

  test.each(['file:///tmp/a.html', 'javascript:void 0', 'data:text/html,a', 'chrome://version', 'a b', '/cart'])(
    '%s is no address',
    (given) => expect(() => addressOf(given, 'about:blank')).toThrow('not an http'),
  );

  test.each([
    ['arrow_down', 'ArrowDown'],
    ['ENTER', 'Enter'],
    ['ctrl+a', 'Control+a'],
    ['f5', 'F5'],
  ])('the key %s is %s', (given, key) => expect(keyNamed(given)).toBe(key));
});

test('a host that cannot be reached is named, so that it can be asked for', () =>
  expect(explainFailure('page.goto: net::ERR_NAME_NOT_RESOLVED at https://shop.test:8443/a\nCall log:').host).toBe(
    'shop.test:8443',
  ));

test('a tree loses its nameless boxes, and keeps one that can be clicked', () => {
  const tree = `- generic [active] [ref=e1]:
  - list [ref=e2]:
    - generic [ref=e3]:
      - link "Home" [ref=e4] [cursor=pointer]
  - generic [ref=e5] [cursor=pointer]
  - generic [ref=e6]: Total`;
  expect(compactTree(tree)).toEqual([
    '- list [ref=e2]:',
    ' - link "Home" [ref=e4]',
    '- generic [ref=e5] [cursor=pointer]',
    '- generic [ref=e6]: Total',
  ]);
});

test('changes stand for a tree only where they are much shorter', () => {
  const lines = Array.from({ length: 9 }, (_, at) => `- text: ${at}`);
  expect(changesBetween(lines, lines.with(4, ' - text: new'))).toBe('- text: 4\n+ text: new');
  expect(changesBetween(lines, ['- text: other'])).toBeUndefined();
});

test('what is cut says so', () => {
  expect(linesWithin(['one', 'two', 'six'], 2, 6)).toEqual({ snapshot: 'two', nextLine: 3 });
  expect(entriesWithin(['first', 'a', 'a', 'b'], 15)).toEqual(['(1 earlier left out)', 'a (×2)', 'b']);
});
