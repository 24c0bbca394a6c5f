import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createHash, generateKeyPairSync, randomUUID } from 'node:crypto';
import { seeded, withoutHanging } from '../../../../test/support/fuzz.js';
import { githubToken, noise, privateKey } from '../../../../test/support/made-up-secrets.js';
import { isDistinctive } from './distinctive.js';
import { Masks } from './masks.js';
import { RULE_NAMES } from './rule-set.js';
import { SHAPES } from './shapes.js';

const mask = (text: string, secrets: string[] = []) => new Masks(secrets).apply(text);

const CREDENTIALS = [
  ['ghp_', noise(36)],
  ['github_pat_', `${noise(22)}_${noise(59)}`],
  ['npm_', noise(36)],
  ['AKIA', noise(16).toUpperCase()],
  ['aws_secret_access_key = ', `${noise(39)}/`],
  ['"SecretAccessKey": "', noise(40)],
  ['xoxb-', `${'1234'.repeat(3)}-${'5678'.repeat(3)}-${noise(24)}`],
  ['https://hooks.slack.com/services/', `T${noise(8)}/B${noise(8)}/${noise(24)}`],
  ['sk-', `ant-api03-${noise(93)}AA`],
  ['sk-', `proj-${noise(74)}${btoa('OpenAI')}${noise(74)}`],
  ['sk-', noise(48)],
  ['lin_api_', noise(40)],
  ['SG.', `${noise(10)}-${noise(11)}.${noise(20)}-${noise(10)}-${noise(11)}`],
  ['shpat_', noise(32)],
  ['ops_', btoa(JSON.stringify({ key: noise(120) }))],
  ['wc_pat_', noise(43)],
  ['sk_live_', noise(24)],
  ['glpat-', noise(20)],
  ['AIzaSy', noise(33)],
  ['GOCSPX-', noise(28)],
  ['hf_', noise(34)],
  ['pypi-', noise(150)],
  ['dckr_pat_', noise(27)],
];

test.each(CREDENTIALS)('masks what follows %s, wherever it stands', (opening, secret) => {
  for (const [before, after] of [
    ['', ''],
    ['KEY=', '\n'],
    ['"a\\n', '\\n" // secretlint-disable-line'],
    ['?t%3D', '&b'],
  ]) {
    expect(mask(before + opening + secret + after)).toBe(`${before}${opening}[redacted]${after}`);
  }
});

test.each(['postgres://app', 'redis://', 'https://bot', 'mongodb+srv://a.b'])('masks the password of %s', (start) => {
  expect(mask(`${start}:${noise(12)}@db.acme.io:5432/x`)).toBe(`${start}:[redacted]@db.acme.io:5432/x`);
});

test('every rule of the rule set is used, or is known to be covered otherwise', () => {
  const used = new Set(SHAPES.map(({ ruleName }) => ruleName));
  // The first two find private keys, the third passwords in URLs, and the last only switches the others off.
  const unused = ['gcp', 'privatekey', 'basicauth', 'filter-comments'];
  expect(RULE_NAMES.filter((name) => !used.has(name)).sort()).toEqual(unused.sort());
});

test.each([
  createHash('sha1').digest('hex'),
  `sha256:${createHash('sha256').digest('hex')}`,
  `"integrity": "sha512-${createHash('sha512').digest('base64')}"`,
  `task-${randomUUID()}`,
  `wc_agent_task_${noise(16)}`,
  'postgres://user:password@localhost:5432/app',
  `postgres://app:${noise(12)}@127.0.0.1/app`,
  'postgres://postgres:postgres@db:5432/app',
  'mysql://root:${DB_PASSWORD}@db.acme.io/app',
  'amqp://user:<password>@mq.acme.io',
  'https://user:mysecretpassword@git.acme.io',
  'http://localhost:3000/@vite/client',
  'npm_package_devDependencies_typescript_x=1',
  `ghp_${'x'.repeat(36)}`,
  `xoxb-${'your-bot-token-goes-here'}`,
  `AKIA${'IOSFODNN7EXAMPLE'}`,
  'sk-learnPipelineWithColumnTransformerExample',
  `const OPENING = '${privateKey()[0]}';\nreturn readTheWholeCertificateChainFromTheTrustStore(path);`,
  privateKey('public', 'PUBLIC').join('\n'),
])('leaves %j', (text) => {
  expect(mask(text)).toBe(text);
});

const key = privateKey();
const masked = key.map((line) => (line.startsWith('-') ? line : '[redacted]'));

test.each<[string, (lines: string[]) => string]>([
  ['bare', (lines) => `${lines.join('\n')}\nDone\n`],
  ['with CRLF', (lines) => lines.join('\r\n')],
  ['in JSON', (lines) => JSON.stringify({ private_key: lines.join('\n'), id: 'Abcd' })],
  ['on one line', (lines) => lines.join(' ')],
  ['after names and numbers', (lines) => lines.map((line, at) => `keys/Deploy.txt:${at}:${line}`).join('\n')],
  ['in a diff', (lines) => lines.map((line) => `+${line}\n`).join('')],
  ['as joined strings', (lines) => lines.map((line) => `  "${line}\\n" +\n`).join('')],
  ['cut short', (lines) => `${lines.slice(0, 3).join('\n')}\nand so on\n`],
  ['after headers', ([first, ...rest]) => [first, 'Proc-Type: 4,ENCRYPTED', '', ...rest].join('\n')],
])('masks a private key line by line: %s', (_, print) => {
  expect(mask(print(key))).toBe(print(masked));
});

test('masks the keys that OpenSSL makes', () => {
  for (const { privateKey: made } of [
    generateKeyPairSync('ed25519'),
    generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  ]) {
    const pem = made.export({ type: 'pkcs8', format: 'pem' }).toString();
    expect(mask(pem)).toBe(pem.replace(/^[^-\n]+$/gm, '[redacted]'));
  }
});

test('masks a known value in JSON, in a URL, and line by line if it is a key', () => {
  const value = 'a"b/c é 1234';
  const text = `${value} ${JSON.stringify(value)} ?p=${encodeURIComponent(value)} 3:${key[2]}`;
  expect(mask(text, [value, key.join('\n')])).toBe('[redacted] "[redacted]" ?p=[redacted] 3:[redacted]');
});

test('leaves a stock word even where it is a password, but not a password that holds one', () => {
  const values = ['postgres', 'ChangeMe', 'postgres-4-shop'];
  expect(mask(values.join(' '), values)).toBe('postgres ChangeMe [redacted]');
});

test('masks exactly the characters that belong to a known value', () => {
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b'), minLength, maxLength, size: 'max' });
  const property = fc.property(
    fc.array(text(6, 12), { maxLength: 20, size: 'max' }),
    text(0, 200),
    (secrets, input) => {
      const covers = (at) => (secret) =>
        [...secret].some((_, back) => back <= at && input.startsWith(secret, at - back));
      const left = [...input].filter((_, at) => !secrets.some(covers(at))).join('');
      expect(mask(input, secrets).replaceAll('[redacted]', '')).toBe(left);
    },
  );
  fc.assert(property, seeded(300));
});

test('a part that cuts through a secret shows none of it', () => {
  const text = `a ${githubToken()} b`;
  expect([new Masks([]).apply(text, 0, 10), new Masks([]).apply(text, 10)]).toEqual([
    'a ghp_[redacted]',
    '[redacted] b',
  ]);
});

test.each(['ghp_', 'sk-', ' sk-a', '://a:', 'SG.', `${key[0]} `, `${key[0]}\n${key[1]}\n`])(
  'much of %j does not hold it',
  (unit) => {
    const text = `${unit.repeat(2 ** 17 / unit.length)}\n\n ${githubToken()}`;
    expect(withoutHanging(() => mask(text))).toMatch(/ghp_\[redacted\]$/);
  },
);

test('a value is distinctive unless it could be an ordinary word or name', () => {
  expect(['postgres', 'Password123!', 'my_app_dev', '12345678', 'aB3'].filter(isDistinctive)).toEqual([]);
  expect([noise(10), 'p@ssw0rd-x', 'correct horse battery staple'].every(isDistinctive)).toBe(true);
});
