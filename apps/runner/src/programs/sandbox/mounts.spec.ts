import { afterAll, expect, it } from '@jest/globals';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { arranged, kindAt, mountsAt, pinsFor } from './mounts.js';
import { withOpenings } from './openings.js';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'farhand-test-')));
afterAll(() => rmSync(dir, { recursive: true }));
for (const name of ['app', '.ssh']) mkdirSync(join(dir, name));
for (const name of ['app/.env', '.ssh/key', '.ssh/other']) writeFileSync(join(dir, name), '');

const mounts = (text) => text.split(', ').map((pair) => ({ kind: pair.split(' ')[0], path: pair.split(' ')[1] }));

it.each([
  ['writable /h/app, hidden /h', 'hidden /h, writable /h/app'],
  ['writable /app, readable /app/lib, writable /app/src', 'writable /app'],
  ['hidden /h, secret /h/.ssh, readable /usr', 'hidden /h'],
  ['secret /app/keys, readable /app/keys/a, writable /app', 'writable /app, secret /app/keys'],
  ['writable /app, stand-in /app/a, protected /app/a', 'writable /app, stand-in /app/a'],
  ['hidden /app, writable /app-2, hidden /app/b', 'hidden /app, writable /app-2'],
])('arranges %s as %s', (wanted, expected) => {
  expect(arranged(mounts(wanted))).toEqual(mounts(expected));
});

it('pins each folder in which a covered file could be carried off', () => {
  const layout = mounts('writable /app, secret /app/.env, secret /app/a/b/key, hidden /h, readable /h/x/bin');
  expect(pinsFor(layout)).toEqual(['/app/a', '/app/a/b']);
});

it('mounts where links lead, with the links on the way, and nothing for a loop', () => {
  symlinkSync('app', join(dir, 'link'));
  symlinkSync('loop', join(dir, 'loop'));
  expect(mountsAt(join(dir, 'link/.env'), 'readable')).toEqual([
    { kind: 'link', path: join(dir, 'link'), source: 'app' },
    { kind: 'readable', path: join(dir, 'app/.env') },
  ]);
  expect([mountsAt(join(dir, 'loop'), 'readable'), mountsAt(join(dir, 'none'), 'hidden')]).toEqual([[], []]);
});

it.each([
  [{ write: ['.'] }, 'stand-in secret secret'],
  [{ read: ['app/.env'] }, 'protected private private'],
  [{ write: ['app/.env'] }, 'writable private private'],
  [{ read: ['.', '.ssh/key'] }, 'stand-in readable hidden'],
])('opens a secret only by its own name: %j', (access, expected) => {
  const usual = mounts(`private ${dir}, secret ${dir}/.ssh, writable ${dir}/app, stand-in ${dir}/app/.env`);
  const absolute = Object.entries(access).map(([way, paths]) => [way, paths.map((path) => join(dir, path))]);
  const opened = withOpenings(usual, Object.fromEntries(absolute));
  expect(['app/.env', '.ssh/key', '.ssh/other'].map((path) => kindAt(opened, join(dir, path))).join(' ')).toBe(
    expected,
  );
});
