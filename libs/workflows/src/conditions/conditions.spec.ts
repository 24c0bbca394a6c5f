import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { seeded } from '../../../../test/support/fuzz.js';
import { toExpression } from '../format/condition.schema.js';
import { COMPARISONS, evaluate, holds, describe as print } from './expression.js';
import { MAX_NESTING, MAX_WHEN_LENGTH, parseWhen } from './parse-when.js';
import { fillValue } from './templates.js';

const when = (text, bag = {}) => holds(parseWhen(text).expression, bag);
const SEEDED = seeded(500, 9);

test.each([
  ['a', { a: [] }, true],
  ['a.b.c', { a: null }, false],
  ['a.length > 1', { a: [1, 2] }, true],
  ['a == b', { a: 'b', b: 'other' }, true],
  ['a == 1', { a: '1' }, false],
  ['a == null', {}, false],
  ['a != false', {}, true],
  ['a >= -2', { a: '-2' }, true],
  ['a < 1', { a: null }, true],
  ['a < 1', { a: { toString: 1, valueOf: 1 } }, false],
  ['!a == 1', { a: 2 }, true],
  ['a || b && c', { a: true }, true],
  [String.raw`a == 'it\'s' && b == "&&"`, { a: "it's", b: '&&' }, true],
  ['constructor || a.__proto__', { a: {} }, false],
  ['a == 1.5', { a: 1.5 }, false],
  ['a == []', { a: [] }, false],
  ['a exists', { a: 1 }, false],
  ['!(a', {}, false],
  ['', {}, false],
])('%s on %j is %s', (text, bag, expected) => expect(when(text, bag)).toBe(expected));

test.each([
  ['exists', undefined, 0, true],
  ['exists', undefined, null, false],
  ['notExists', undefined, undefined, true],
  ['>', '1', '2', true],
  ['<', 1, null, false],
  ['<', 1, '', false],
  ['==', null, undefined, false],
])('the condition %s %j on %j is %s', (operator, value, a, expected) =>
  expect(holds(toExpression({ type: 'simple', variable: 'a', operator, value }), { a })).toBe(expected),
);

test('only operators mixed outside parentheses are flagged', () => {
  const mixes = (text) => parseWhen(text).mixesOperators;
  expect(['a && b || c', 'x && (a || b && c)', '(a && b) || c', 'a || b || c'].map(mixes)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test('nesting and length have limits', () => {
  const nested = (depth) => `${'('.repeat(depth)}a${')'.repeat(depth)}`;
  expect(when(nested(MAX_NESTING), { a: true })).toBe(true);
  for (const text of [nested(MAX_NESTING + 1), `${'!'.repeat(3000)}a`])
    expect(parseWhen(text).problem).toMatch(/nested more than 32/);
  expect(parseWhen('('.repeat(MAX_WHEN_LENGTH * 100)).problem).toMatch(/longer than/);
});

test('a template keeps the type of a lone variable, and is not half filled', () => {
  const bag = { n: 3, o: { k: 'v' } };
  expect(['{n}', '{o.k}-{n}', '{n}{gone}', 7].map((value) => fillValue(value, bag))).toEqual([3, 'v-3', undefined, 7]);
});

describe('properties', () => {
  const name = fc.constantFrom('a', 'b', 'c');
  const scalar = fc.oneof(
    fc.boolean(),
    fc.integer({ min: -3, max: 3 }),
    fc.constantFrom(null, '', '2', 'x y', '"\\', ') ||'),
  );
  const bag = fc.record({ a: scalar, b: scalar, c: scalar }, { requiredKeys: [] });
  // Each formula is written twice: as `when`, and as the JavaScript that the reference says it means.
  const { formula } = fc.letrec((tie) => ({
    formula: fc.oneof(
      { maxDepth: 5 },
      name.map((path) => [path, `!!v.${path}`]),
      fc
        .tuple(
          name,
          fc.constantFrom(...COMPARISONS),
          scalar.map((value) => JSON.stringify(value)),
        )
        .map(([path, operator, value]) => [
          `${path} ${operator} ${value}`,
          /[<>]/.test(operator) ? `Number(v.${path}) ${operator} Number(${value})` : `v.${path} ${operator}= ${value}`,
        ]),
      tie('formula').map(([text, script]) => [`!(${text})`, `!(${script})`]),
      fc
        .tuple(tie('formula'), fc.constantFrom('&&', '||'), tie('formula'))
        .map(([left, operator, right]) => [0, 1].map((side) => `${left[side]} ${operator} ${right[side]}`)),
    ),
  }));

  test('a formula means what JavaScript makes of it, precedence included', () =>
    fc.assert(
      fc.property(
        formula,
        bag,
        ([text, script], values) => when(text, values) === new Function('v', `return ${script}`)(values),
      ),
      SEEDED,
    ));

  test('what is printed parses to the same meaning', () =>
    fc.assert(
      fc.property(
        formula,
        bag,
        ([text], values) => when(print(parseWhen(text).expression), values) === when(text, values),
      ),
      SEEDED,
    ));

  test('a verdict reached without a variable holds whatever its value', () =>
    fc.assert(
      fc.property(formula, bag, scalar, ([text], values, a) => {
        const verdict = evaluate(parseWhen(text).expression, values, (variable) => variable === 'a');
        return verdict === undefined || verdict === when(text, { ...values, a });
      }),
      SEEDED,
    ));

  test('no text makes it throw, and what does not parse is false', () => {
    const piece = fc.constantFrom(
      'a',
      '!',
      '(',
      ')',
      '&&',
      '||',
      '==',
      '<',
      '"',
      "'",
      '\\',
      '-',
      '1',
      ' ',
      'null',
      'é',
      '\n',
    );
    fc.assert(
      fc.property(
        fc.string({ unit: piece, maxLength: 12 }),
        (text) => !(parseWhen(text).problem && when(text, { a: true })),
      ),
      SEEDED,
    );
  });
});
