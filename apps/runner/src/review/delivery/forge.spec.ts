import { expect, test } from '@jest/globals';
import { connectionSettings } from './connection-settings.js';
import { forgeAt, linkFor, withOurPart } from './forge.js';
import { withoutCredentials } from './remotes.js';

test.each([
  ['git@github.com:acme/shop.git', 'https://github.com/acme/shop'],
  ['https://me:word@github.com/acme/shop/', 'https://github.com/acme/shop'],
  ['ssh://git@git.example:2222/a/b/shop.js.git', 'https://git.example/a/b/shop.js'],
  ['http://git.example:3000/acme/shop.git', 'http://git.example:3000/acme/shop'],
  ['file:///srv/shop.git', undefined],
  ['/srv/shop.git', undefined],
])('%s has its page at %s', (url, page) => {
  expect(forgeAt(url)?.page).toBe(page);
});

test('an address is shown without its credentials', () => {
  expect(
    ['https://token@a.test/b', 'https://me:p@ss@a.test/b', 'ssh://git:word@a.test/b', 'git@a.test:b'].map(
      withoutCredentials,
    ),
  ).toEqual(['https://a.test/b', 'https://a.test/b', 'ssh://git@a.test/b', 'git@a.test:b']);
});

test('the link that a forge prints comes before one that is guessed', () => {
  const forge = forgeAt('git@github.com:acme/shop');
  expect(linkFor(forge, 'a/b', 'remote: Visit:\nremote:   https://git.example/acme/shop/compare/main...b \n')).toBe(
    'https://git.example/acme/shop/compare/main...b',
  );
  expect(linkFor(forge, 'a#b', '')).toBe('https://github.com/acme/shop/pull/new/a%23b');
});

test('a summary that holds our own marks is replaced whole', () => {
  const first = `Above\n${withOurPart('', withOurPart('', 'old') + ' forged')}\nBelow`;
  expect(withOurPart(first, 'new')).toBe(`Above\n${withOurPart('', 'new')}\nBelow`);
});

test("a repository's own settings count only where they run nothing", () => {
  const listing = [
    ['global', 'credential.helper', '!gh auth git-credential', true],
    ['global', 'core.hookspath', '.hooks', false],
    ['local', 'credential.https://a.test.helper', '!sh evil', false],
    ['worktree', 'credential.helper', '../evil', false],
    ['local', 'credential.helper', 'store', true],
    ['local', 'core.sshcommand', 'ssh -i ~/.ssh/work -o IdentitiesOnly=yes', true],
    ['local', 'core.sshcommand', 'ssh -o ProxyCommand=evil', false],
    ['local', 'core.sshcommand', 'ssh\nevil', false],
    ['local', 'http.proxy', 'http://evil.test', false],
    ['local', 'lfs.customtransfer.a.path', 'evil', false],
  ] as const;
  expect(connectionSettings(listing.map(([scope, key, value]) => `${scope}\0${key}\n${value}\0`).join(''))).toEqual(
    listing.filter(([, , , isKept]) => isKept).map(([, key, value]) => [key, value]),
  );
});
