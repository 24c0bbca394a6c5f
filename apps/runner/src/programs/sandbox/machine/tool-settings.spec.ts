import { afterAll, expect, it } from '@jest/globals';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { proxiesIn } from './proxies.js';
import { registriesIn } from './registries.js';
import { readToolSettings } from './tool-settings.js';

const dir = mkdtempSync(join(tmpdir(), 'farhand-test-'));
afterAll(() => rmSync(dir, { recursive: true }));

const basic = (login) => `Basic ${btoa(login)}`;
const SAVED = [(text) => text, (text) => `\ufeff${text.replaceAll('\n', '\r\n')}\r\n\r\n`];

/** What a home with these files says, without the settings of the machine that runs the test. */
async function settingsOf(files, env, saved = SAVED[0]) {
  const home = mkdtempSync(join(dir, 'home-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), saved(text));
  }
  const read = (root) => {
    const [config, cargo, gradle] = ['.config', '.cargo', '.gradle'].map((name) => join(root, name));
    return (variables) => readToolSettings({ home: root, config, cargo, gradle }, variables, () => undefined);
  };
  const [all, machines] = [await read(home)(env), await read(join(dir, 'none'))({})];
  return {
    files: all.files.filter(({ path }) => path.startsWith(home)),
    settings: all.settings.filter(
      ({ name, value }) => !machines.settings.some((own) => own.name === name && own.value === value),
    ),
  };
}

it.each([
  [
    { '.npmrc': '@a:registry=https://r.test/npm\n//r.test/npm/:_authToken=${T}' },
    { T: 't' },
    'r.test',
    'https://r.test/npm/ Bearer t',
  ],
  [
    { '.npmrc': `//r.test:8443/:username=u\n//r.test:8443/:_password="${btoa('p')}"` },
    {},
    'r.test:8443',
    `https://r.test:8443/ ${basic('u:p')}`,
  ],
  [{ '.npmrc': '//r.test/:_authToken=${UNSET}\n; registry=https://old.test' }, {}, '', ''],
  [{ '.npmrc': 'registry=http://localhost:4873\n//localhost:4873/:_authToken=t' }, {}, '', ''],
  [
    { '.yarnrc.yml': 'npmScopes:\n  a:\n    npmRegistryServer: "https://r.test"\n    npmAuthToken: t' },
    {},
    'r.test',
    'https://r.test/ Bearer t',
  ],
  [{ '.yarnrc.yml': 'npmScopes: [\n\t: *none' }, {}, '', ''],
  [
    { '.config/pip/pip.conf': '[global]\nextra-index-url =\n  https://u:p%40@r.test/py/simple\n  https://s.test' },
    {},
    'r.test s.test',
    `https://r.test/py/ ${basic('u:p@')}`,
  ],
  [
    { '.netrc': 'machine r.test\nlogin u\npassword p\nmachine code.test login u password q' },
    { GOPROXY: 'https://r.test,direct' },
    'r.test',
    `https://r.test/ ${basic('u:p')}`,
  ],
  [
    { '.cargo/config.toml': '[registries.my-own]\nindex = "sparse+https://r.test/c/index/"' },
    { CARGO_REGISTRIES_MY_OWN_TOKEN: 't' },
    'r.test',
    'https://r.test/c/ t',
  ],
  [{ '.m2/settings.xml': '<!-- <url>https://old.test</url> -->\n<url>https://r.test/m2</url>' }, {}, 'r.test', ''],
])('finds the registries in %j with %j', async (files, env, hosts, credentials) => {
  for (const saved of SAVED) {
    const found = registriesIn(await settingsOf(files, env, saved), env);
    expect(found.hosts.join(' ')).toBe(hosts);
    expect(found.credentials.map(({ prefix, authorization }) => `${prefix} ${authorization}`).join()).toBe(credentials);
  }
});

it.each([
  [{}, { HTTPS_PROXY: 'p.test:3128' }, 'http://p.test:3128/', []],
  [{ '.npmrc': 'proxy=http://u:p@localhost:3128' }, {}, 'http://u:p@localhost:3128/', [3128]],
  [
    { '.gradle/gradle.properties': 'systemProp.https.proxyHost=127.0.0.1\nsystemProp.https.proxyPort=3128' },
    {},
    'http://127.0.0.1:3128/',
    [3128],
  ],
  [{}, { ALL_PROXY: 'socks5://127.0.0.1:3128' }, undefined, [3128]],
  [{ '.npmrc': 'proxy=false\nnoproxy=localhost:3128' }, {}, undefined, []],
])('finds the proxy in %j with %j, and closes it on loopback', async (files, env, https, closed) => {
  const { upstream, closedPorts } = proxiesIn(await settingsOf(files, env), env);
  expect([upstream.https, closedPorts.filter((port) => port === 3128)]).toEqual([https, closed]);
});
