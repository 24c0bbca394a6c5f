import { expect, test } from '@jest/globals';
import { isPublic } from './fetch-public.js';

test.each([
  ['8.8.8.8', [], true],
  ['2606:4700::1', [], true],
  ...['0.0.0.0', '10.1.2.3', '100.64.0.1', '169.254.1.1', '::1', 'fd00::1', '::ffff:7f00:1', '64:ff9b::a00:1'].map(
    (address) => [address, [], false],
  ),
  ['10.1.2.3', ['10.1.0.0/16'], true],
  ['10.2.2.3', ['10.1.0.0/16', '10.2.2.4', 'fd00::/8'], false],
])('%s, with %j allowed as well, counts as public: %s', (address: string, allowed: string[], expected) =>
  expect(isPublic(address, allowed)).toBe(expected),
);
