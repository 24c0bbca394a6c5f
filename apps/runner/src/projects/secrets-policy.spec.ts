import { expect, test } from '@jest/globals';
import { SecretsPolicy } from './secrets-policy.js';

const policy = (root = '/code/app', { hide = [], allow = [], own = [] } = {}) =>
  new SecretsPolicy(root, { hide, allow }, own);

test.each([
  '.env',
  '.ENV',
  'api/.env.production',
  'prod.env',
  'certs/A.PEM',
  'id_ed25519',
  '.ssh/config',
  'home/.aws/credentials',
  '.npmrc',
])('hides %s', (path) => expect(policy().hides(path)).toBe(true));

test.each([
  '.env.example',
  '.env.local.sample',
  'example.env',
  'src/tokens/lexer.ts',
  'secrets/README.md',
  'id_ed25519.pub',
  'keyboard.ts',
  '.environment/a',
  '...',
])('shows %s', (path) => expect(policy().hides(path)).toBe(false));

test("the owner's patterns add and lift, in any case and Unicode form", () => {
  const custom = policy('/code/app', { hide: ['donn\u00e9es/'], allow: ['test/*.pem'] });
  expect(['DONNE\u0301ES/a.csv', 'donn\u00e9es', 'test/a.pem', 'src/a.pem'].map((path) => custom.hides(path))).toEqual([
    true,
    true,
    false,
    true,
  ]);
});

test('a file stays hidden from a project rooted above or below', () => {
  const hide = ['/config/prod.yml'];
  expect(policy('/code/app/config', { hide }).hides('prod.yml')).toBe(true);
  expect(policy('/code', { hide }).hides('app/config/prod.yml')).toBe(true);
  expect(policy('/home/me/.aws').hides('credentials')).toBe(true);
});

test('a project that its owner keeps under a secret-looking name is still usable', () => {
  const odd = policy('/srv/prod.env/app');
  expect([odd.rootIsSecret, odd.hides('main.ts'), odd.hides('.env')]).toEqual([true, false, true]);
});

test("no pattern lifts Farhand's own state", () => {
  const lifted = policy('/code/app', { allow: ['*'], own: ['/code/app/state'] });
  expect(['state', 'State/token', 'statement.txt'].map((path) => lifted.hides(path))).toEqual([true, true, false]);
});
