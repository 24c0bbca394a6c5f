import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { codeIn, testsIn, withTestsOf } from './inline-tests.js';

const lines = (...all) => `${all.join('\n')}\n`;

/** Each gives a file from the code's value and the test's. */
const FILES = {
  'a module.rs': (code, expected) =>
    lines(
      `pub fn f() -> i32 { ${code} }`,
      '#[cfg(test)]',
      'mod tests {',
      '    #[test]',
      `    fn t() { assert_eq!(super::f(), ${expected}, "}"); let _ = '}'; } // }`,
      '}',
    ),
  'a nested function.rs': (code, expected) =>
    lines(
      'mod inner {',
      `    fn f<'a>() -> i32 { ${code} }`,
      '    #[should_panic]',
      '    #[tokio::test]',
      `    async fn t() { assert_eq!(f(), ${expected}); }`,
      '}',
    ),
  'a doc test.rs': (code, expected) =>
    lines(
      '/// Gives it.',
      '/// ```',
      `/// assert_eq!(c::f(), ${expected});`,
      '/// ```',
      `pub fn f() -> i32 { ${code} }`,
    ),
  'a doc test that is not closed.rs': (code, expected) =>
    lines('/// ```', `/// assert_eq!(c::f(), ${expected});`, `pub fn f() -> i32 { ${code} }`),
  'in source.ts': (code, expected) =>
    lines(
      `export const f = () => ${code};`,
      'if (import.meta.vitest) {',
      `  it(')', () => expect(f()).toBe(${expected}));`,
      '}',
    ),
  'node.js': (code, expected) =>
    lines(
      "const test = require('node:test');",
      `exports.f = () => ${code};`,
      "test('f', () => {",
      `  equal(exports.f(), ${expected});`,
      '});',
    ),
  'a doctest.py': (code, expected) =>
    lines(`def f(n=${code}):`, '    """Gives it.', '', '    >>> f()', `    ${expected}`, '    """', '    return n'),
  'a case.py': (code, expected) =>
    lines(
      'def f():',
      `    return ${code}`,
      'class T(unittest.TestCase):',
      '    def test_f(self):',
      `        assert f() == ${expected}`,
    ),
  'a main.c': (code, expected) =>
    lines(
      `int f(void) { return ${code}; }`,
      '#ifdef UNIT_TEST',
      `int main(void) { return f() != ${expected}; }`,
      '#endif',
    ),
};

test.each(Object.entries(FILES))('the opening tests go back into the present code: %s', (path, file) => {
  expect(withTestsOf(path, file(2, 2), file(1, 1))).toBe(file(2, 1));
  expect(testsIn(path, file(2, 1))).toBe(testsIn(path, file(1, 1)));
  expect(withTestsOf(path, codeIn(path, file(2, 2)), file(1, 1))).toBe(file(2, 1));
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  expect(withTestsOf(path, crlf(file(2, 2)), crlf(file(1, 1)))).toBe(crlf(file(2, 1)));
});

test('a doctest goes with the function that held it', () => {
  expect(withTestsOf('a.py', 'X = 1\n', `X = 1\n${FILES['a doctest.py'](1, 1)}`)).toBe('X = 1\n');
});

test('whatever the text, no line of the present code is lost or moved', () => {
  const line = fc.constantFrom(
    'fn a() {',
    '}',
    '#[test]',
    '#[cfg(test)]',
    'mod t;',
    '/// ```',
    'let s = "{";',
    '',
    'b();',
  );
  const file = fc.array(line, { maxLength: 20 }).map((all) => lines(...all));
  const isInOrder = (part, whole) => part.reduce((at, one) => (at < 0 ? at : whole.indexOf(one, at) + 1 || -1), 0) >= 0;
  const property = fc.property(file, file, (code, tests) =>
    isInOrder(codeIn('a.rs', code).split('\n'), withTestsOf('a.rs', code, tests).split('\n')),
  );
  expect(fc.check(property, { seed: 1 }).counterexample).toBeNull();
});
