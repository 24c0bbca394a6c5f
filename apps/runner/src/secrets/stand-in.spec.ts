import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { createPrivateKey, createHash, generateKeyPairSync } from 'node:crypto';
import { parseEnv } from 'node:util';
import { settingsStandIn, standInFor } from './stand-in.js';

const RANDOM = 'c7d2E84b60f9A1abQ3';
const env = (text) => standInFor('/shop/.env', text);

describe('a stand-in for an env file', () => {
  it.each([
    'PORT=3000',
    'export NODE_ENV=development',
    'APP_NAME="My Shop (staging)"',
    'MAIL_FROM=Orders <orders@example.com>',
    'AWS_REGION=eu-west-1',
    'MODEL=gpt-4o-mini',
    'VILLE=Besançon',
    'API_URL=https://api.example.com/v2/orders?page=1',
    'REGISTRY=https://npm.example.com:8443/@shop/',
    'AUTH_TOKEN_TTL=3600',
    'USE_API_KEY=false',
    'API_KEY=',
    'COPY_TOKEN=${OTHER_TOKEN}',
    `DATABASE_URL=postgres://shop:${RANDOM}@localhost:5432/shop`,
    'DB_HOST=127.0.0.1\nDB_PASSWORD=letmein-please',
    'PGHOST=localhost\nPGPASSWORD=postgres',
    'DB_PASS=letmein\nDB_URL=mysql://root:${DB_PASS}@localhost/shop',
    'POSTGRES_PASSWORD=letmein\nDB_URL=postgres://shop:letmein@[::1]:5432/shop',
    'CONNECTION="Host=localhost;Username=shop;Password=letmein"',
  ])('keeps %j', (text) => {
    expect(env(text).text).toContain(text);
    expect(env(text).isHarmless).toBe(true);
  });

  it.each([
    ['PAY_SECRET_KEY=correct-horse', 'correct-horse'],
    ['smtpPassword: "two plain words"', 'two plain words'],
    [`STRIPE=${RANDOM}`, RANDOM],
    ['HEROKU=3f9a8c7d-1234-4abc-9def-0123456789ab', '3f9a8c7d-1234-4abc-9def-0123456789ab'],
    ['ODD=Tr0ub4dor#3!', 'Tr0ub4dor#3!'],
    ['DATABASE_URL=postgres://shop:correct-horse@db.example.com/shop', 'correct-horse'],
    ['DATABASE_URL=postgres://shop:cor/rect+horse@db.example.com/shop', 'cor/rect+horse'],
    ['DATABASE_URL=postgres://shop:cor@rect-horse@db.example.com/shop', 'cor@rect-horse'],
    ['DATABASE_URL=postgres://shop:correct-horse@localhost.example.com/shop', 'correct-horse'],
    [`SENTRY_DSN=https://${RANDOM}@errors.example.com/42`, RANDOM],
    [`HOOK_URL=https://chat.example.com/services/${RANDOM}`, RANDOM],
    ['FEED=https://example.com/feed?api_key=correct-horse&page=2', 'correct-horse'],
    ['CONNECTION="Server=db.example.com;Password=correct-horse;Pooling=true"', 'correct-horse'],
    ['DB_HOST=db.example.com\nDB_PASSWORD=correct-horse', 'correct-horse'],
    ['A=redis://:correct-horse@localhost\nB=redis://:correct-horse@cache.example.com', 'correct-horse'],
    ['TOKEN=correct-horse # from the dashboard', 'correct-horse'],
    ['PRIVATE_KEY="first line\nsecond line"', 'first line\nsecond line'],
  ])('replaces the secret in %j, and masks it', (text, secret) => {
    const { text: shown, secrets } = env(text);
    expect(shown).not.toContain(secret);
    expect(secrets).toContain(secret);
  });

  it.each([`# OLD_KEY=${RANDOM}`, `PORT=1 # ${RANDOM}`, RANDOM, `${RANDOM}==`, `  ${RANDOM}`, `use vault ${RANDOM}`])(
    'drops %j',
    (text) => expect(env(text).text).not.toContain(RANDOM),
  );

  it('still loads, with values of the length and alphabet that a program checks', () => {
    const loaded = parseEnv(env(`PORT=3000\nA_KEY=${'ab12'.repeat(16)}\nB_KEY=base64:${'Zm9v'.repeat(10)}Zm8=\n`).text);
    expect(loaded.PORT).toBe('3000');
    expect(Buffer.from(loaded.A_KEY, 'hex')).toEqual(Buffer.alloc(32));
    expect(Buffer.from(loaded.B_KEY.slice('base64:'.length), 'base64')).toHaveLength(32);
  });

  it('is the same for CRLF and any letter case of the name', () => {
    const text = `PORT=3000\nTOKEN="${RANDOM}"\n\nMODE=test\n`;
    expect(standInFor('/shop/.ENV.Local', text.replaceAll('\n', '\r\n'))).toEqual(env(text));
  });

  it('masks a strong local password, and not an ordinary word', () => {
    expect(env(`A=postgres://u:postgres@localhost\nB=redis://:${RANDOM}@localhost`).secrets).toEqual([RANDOM]);
  });

  it('shows no random value, whatever it is called', () => {
    const encodings = fc.constantFrom('hex', 'base64', 'base64url');
    const property = fc.property(fc.nat(), fc.integer({ min: 16, max: 48 }), encodings, (seed, bytes, encoding) => {
      const value = createHash('sha512').update(String(seed)).digest().subarray(0, bytes).toString(encoding);
      return !env(`THING=${value}`).text.includes(value);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('stand-ins for other files', () => {
  it('keeps the settings of an .npmrc, and the token of a registry on loopback', () => {
    const kept = 'save-exact=true\n@shop:registry=https://npm.example.com/\n//localhost:4873/:_authToken=local-token\n';
    const { text, secrets } = standInFor('/home/a/.npmrc', `${kept}//npm.example.com/:_authToken=correct-horse\n`);
    expect(text).toContain(`${kept}//npm.example.com/:_authToken=standinxxxxxx\n`);
    expect(secrets).toEqual(['correct-horse']);
  });

  it.each([
    ['.netrc', 'machine localhost login a password letmein\nmachine example.com\n login a\n password correct-horse\n'],
    ['.pgpass', 'localhost:5432:*:a:letmein\n*:*:*:a:correct-horse\n'],
    [
      'pip.conf',
      '[global]\nextra-index-url =\n  http://a:letmein@localhost/\n  https://a:correct-horse@example.com/\n',
    ],
    ['settings.xml', '<server><id>letmein</id><password>correct-horse</password></server>'],
    ['config.toml', '[registries.shop]\nindex = "sparse+https://example.com/letmein/"\ntoken = "correct-horse"\n'],
    ['.yarnrc.yml', 'npmScopes:\n  letmein:\n    npmAuthToken: correct-horse\n'],
  ])('replaces only what opens something elsewhere in %s', (name, content) => {
    expect(settingsStandIn(`/home/a/${name}`, content).text.replace(/^#.*\n/, '')).toBe(
      content.replace('correct-horse', 'standinxxxxxx'),
    );
  });

  it('gives a key that works in place of a private one, and leaves a public one', () => {
    const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const { text } = standInFor('/shop/jwt.pem', privateKey.export({ type: 'sec1', format: 'pem' }));
    expect(createPrivateKey(text).asymmetricKeyDetails).toEqual({ namedCurve: 'prime256v1' });
    expect(createPrivateKey(text).equals(privateKey)).toBe(false);
    expect(standInFor('/shop/jwt.pem', publicKey.export({ type: 'spki', format: 'pem' })).isHarmless).toBe(true);
  });

  it.each(['/shop/config/production.yml', '/shop/state.tfstate', '/shop/talk.key'])('withholds %s whole', (path) => {
    expect(standInFor(path, 'name: plain words\nmore: of them\n')).toEqual({ secrets: [], isHarmless: false });
  });
});
