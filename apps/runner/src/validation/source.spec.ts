import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { damaged, seeded } from '../../../../test/support/fuzz.js';
import { ListedSource } from '../../../../test/support/listed-source.js';
import { isJson, jsonFault } from '../syntax/json.js';

test.each([
  ['package.json', '{\n"a": 1\n"b": 2}', 'line 3: Expected "," or "}".'],
  ['package.json', '{\r\n"a": tru}', 'line 2: Expected a value.'],
  ['package.json', '{\n// no\n}', 'line 2: Expected a name in double quotes.'],
  ['package.json', '{\n"a": [\n\n', 'line 2: The file ends where a value should follow.'],
  ['package.json', '[]', 'line 1: Expected an object.'],
  ['package.json', '', 'line 1: The file is empty'],
  ['pnpm-workspace.yaml', 'packages:\n  - a\n - b', 'line 3: '],
  ['Cargo.toml', '[package]\nname = \n', 'line 2: '],
])('%s holding %j has a fault, and reads as empty', async (name, text, fault) => {
  const source = new ListedSource({ [`a/${name}`]: text });
  expect(await source.fault('a', name)).toContain(`a/${name}, ${fault}`);
  expect(await source.manifest('a', name)).toEqual({});
});

test('a manifest that is absent, or has a BOM and CRLF, has no fault', async () => {
  const source = new ListedSource({ 'package.json': '\ufeff{\r\n}\r\n', 'pyproject.toml': '\ufeff[a]\r\nb = 1\r\n' });
  for (const name of ['package.json', 'pyproject.toml', 'Cargo.toml'])
    expect(await source.fault('.', name)).toBeUndefined();
});

test('a fault is found in just the texts that are not JSON', () => {
  const texts = damaged(['{"a":[1,-2.5e3,{},[]],"b\\n":{"c":null}}'], ',', ':', '}', ']', '"');
  fc.assert(
    fc.property(texts, (text) => (jsonFault(text, { lenient: false }) === undefined) === isJson(text)),
    seeded(500),
  );
});
