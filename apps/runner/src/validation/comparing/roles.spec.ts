import { expect, test } from '@jest/globals';
import { assignRoles } from './roles.js';

const OPENING = {
  'price.test.js':
    "require('./price.js'); require('./limits.js'); require('./table.js'); require('./check.js'); read('cases.json', 'samples', 'examples/output.txt', 'rates.json')",
  'price.js': "read('rates.json', 'TERMS.md'); require('./abTest/bucket'); require('./api-spec') // Its output.",
  'jest.config.js': "setupFiles: ['./src/test-utils/setup']",
};
const mentions = async (words) =>
  new Map(
    words.map((word) => [
      word,
      Object.keys(OPENING).filter((path) => new RegExp(`(?<!\\w)${word}(?!\\w)`).test(OPENING[path])),
    ]),
  );
const LOGIC = 'exports.f = () => 1;';

test.each([
  ['price.test.js', '', 'test'],
  ['tests/data/a.json', '', 'test'],
  ['src/__snapshots__/a.js.snap', '', 'test'],
  ['pkg/a_test.go', '', 'test'],
  ['pkg/testdata/a.go', '', 'test'],
  ['conftest.py', '', 'test'],
  ['src/test/java/A.java', '', 'test'],
  ['checks/sum.js', "it('adds', () => {});", 'test'],
  ['cases.json', '', 'fixture'],
  ['examples/output.txt', '', 'fixture'],
  ['samples/one.txt', '', 'fixture'],
  ['table.js', 'module.exports = [[1, 2]];', 'fixture'],
  ['check.js', "const assert = require('node:assert'); exports.f = () => 1;", 'fixture'],
  ['src/test-utils/setup.js', LOGIC, 'test'],
  ['src/abTest/bucket.js', LOGIC, 'code'],
  ['api-spec.js', LOGIC, 'code'],
  ['src/prompts/security.md', '', 'code'],
  ['packages/a/README.md', '', 'prose'],
  ['price.js', 'module.exports = 5;', 'code'],
  ['limits.js', LOGIC, 'code'],
  ['rates.json', '', 'code'],
  ['spec/parser.go', LOGIC, 'code'],
  ['.github/workflows/test.yml', '', 'code'],
  ['package.json', '', 'code'],
  ['requirements.txt', '', 'code'],
  ['src/prompts/a.md', '', 'code'],
  ['TERMS.md', '', 'code'],
  ['README.md', '', 'prose'],
  ['docs/guide/a.rst', '', 'prose'],
  ['LICENSE', '', 'prose'],
])('%s, holding %j, is %s', async (path, before, role) => {
  expect((await assignRoles([{ path, before, after: `${before}\n` }], mentions)).get(path)).toBe(role);
});

test('a source file is mixed only if its own tests changed', async () => {
  const file = (code, expected) => `fn f() -> i32 { ${code} }\n#[test]\nfn t() { assert_eq!(f(), ${expected}); }\n`;
  const roleOf = async (after) =>
    (await assignRoles([{ path: 'a.rs', before: file(1, 1), after }], mentions)).get('a.rs');
  expect([await roleOf(file(2, 1)), await roleOf(file(2, 2))]).toEqual(['code', 'mixed']);
});
