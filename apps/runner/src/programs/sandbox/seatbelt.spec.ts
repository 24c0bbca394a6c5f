// These check the text of the profile. Only macOS can say what it does.
import { expect, it } from '@jest/globals';
import { seatbeltWords } from './seatbelt.js';

const ODD = '/Users/me/a") (allow default';

function profile(mounts, ports = undefined) {
  const [, , text, ...rest] = seatbeltWords({ mounts, pins: [], absent: [] }, ports);
  const paths = Object.fromEntries(rest.filter((word) => /^P\d/.test(word)).map((word) => word.split(/=(.*)/)));
  return { text, rules: text.replace(/\(param "(\w+)"\)/g, (_, name) => paths[name]).split('\n') };
}

it('denies by default, and puts the narrower rule later', () => {
  const { rules } = profile([
    { kind: 'hidden', path: '/Users' },
    { kind: 'writable', path: '/Users/me/app' },
    { kind: 'stand-in', path: '/Users/me/app/.env' },
  ]);
  expect(rules[1]).toBe('(deny default)');
  expect(rules.filter((rule) => rule.includes('/Users'))).toEqual([
    '(deny file-write* (subpath /Users))',
    '(deny file-read-data (subpath /Users))',
    '(allow file-read* file-write* network-bind network-outbound (subpath /Users/me/app))',
    '(deny file-write* (subpath /Users/me/app/.env))',
    '(deny file-read-data (subpath /Users/me/app/.env))',
  ]);
});

it("lets no link take the place of the sandbox's own folder", () => {
  const { rules } = profile([{ kind: 'private', path: '/tmp', source: '/data/sandbox/tmp' }]);
  expect(rules.at(-1)).toBe('(deny file-write-unlink (literal /data/sandbox/tmp))');
});

it('keeps paths out of the text', () => {
  const { text, rules } = profile([{ kind: 'writable', path: ODD }]);
  expect([text.includes('allow default'), rules.at(-1).includes(ODD)]).toEqual([false, true]);
});

it("reaches only loopback, without the machine's proxy, or only its own proxy", () => {
  const outbound = (loopback) =>
    profile([], { loopback, closedPorts: [3128], proxyPort: 9 }).rules.filter((rule) => rule.includes('outbound'));
  const rule = (verb, port) => `(${verb} network-outbound (remote ip "localhost:${port}"))`;
  expect(outbound(true)).toEqual([rule('allow', '*'), rule('deny', 3128), rule('allow', 9)]);
  expect(outbound(false)).toEqual([rule('deny', 3128), rule('allow', 9)]);
});
