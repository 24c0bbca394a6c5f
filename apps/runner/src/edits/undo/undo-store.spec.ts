import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { entryOf } from '../entry.js';
import { recordsOf, withChanges } from './undo-log.js';
import { UndoStore } from './undo-store.js';

let stateDir: string;
let clock = 0;
beforeEach(() => void (stateDir = mkdtempSync(join(tmpdir(), 'farhand-test-'))));
afterEach(() => rmSync(stateDir, { recursive: true }));

const LIMITS = { sessionBytes: 250, sessionRecords: 3, closedBytes: 300, closedSessions: 5 };
const open = (session: string, limits = {}) => new UndoStore({ stateDir }, session, { ...LIMITS, ...limits });
const content = (fill?: string) => (fill === undefined ? undefined : entryOf(Buffer.alloc(100, fill)));
const keeps = async (session: string, fill: string) => (await open(session).restorable(content(fill))) !== undefined;
const sessions = () => readdirSync(join(stateDir, 'undo')).sort().join('');

async function record(session: string, path: string, from?: string, to?: string, options = {}) {
  const store = open(session);
  const changes = [{ path, before: content(from), after: content(to) }];
  const log = withChanges(await store.load(), changes, []);
  const staged = (await store.stage(log, changes, options))!;
  writeFileSync(staged.path, staged.content);
  await store.sweep(log);
}

async function close(session: string, limits = {}) {
  await open(session, limits).close();
  utimesSync(join(stateDir, 'undo', session, 'closed'), ++clock, clock);
}

it('keeps only the first and the last of a run of edits', async () => {
  for (const [from, to] of ['ab', 'bc', 'cd']) await record('s', 'f', from, to);
  expect((await open('s').load()).records).toHaveLength(1);
  expect(await Promise.all([...'abcd'].map((fill) => keeps('s', fill)))).toEqual([true, false, false, true]);
});

it('refuses a change whose old content it has no room for, unless that is an undo', async () => {
  for (const fill of 'ab') await record('s', fill, fill);
  await expect(record('s', 'c', 'c')).rejects.toMatchObject({ kind: 'too_large', stateChanged: false });
  expect(await Promise.all([...'abc'].map((fill) => keeps('s', fill)))).toEqual([true, true, false]);
  expect((await open('s').load()).records).toHaveLength(2);
  await record('s', 'c', 'c', undefined, { exempt: true });
  expect(await keeps('s', 'c')).toBe(true);
});

it('does not count what an undo saved against later changes', async () => {
  const store = open('s');
  const removed = [...'abc'].map((path) => ({ path, before: content(path) }));
  const staged = await store.stage({ ...(await store.load()), undos: [recordsOf(removed)] }, removed, { exempt: true });
  writeFileSync(staged.path, staged.content);
  await record('s', 'f', 'd', 'e');
  expect(await Promise.all([...'abcd'].map((fill) => keeps('s', fill)))).toEqual([true, true, true, true]);
});

it('refuses one file too many, and still takes changes to those that it has', async () => {
  for (const path of 'abc') await record('s', path, undefined, 'x');
  await expect(record('s', 'd', undefined, 'x')).rejects.toThrow('at most 3 changed files');
  await record('s', 'a', 'x', 'y');
  expect((await open('s').load()).records.map(({ path }) => path)).toEqual([...'abc']);
});

it('does not restore from a content that is damaged', async () => {
  await record('s', 'f', 'a');
  writeFileSync(join(stateDir, 'undo/s/contents', content('a').sha256), 'half');
  expect(await keeps('s', 'a')).toBe(false);
});

it.each([
  ['size', {}, 'aefg'],
  ['number', { closedBytes: 10_000 }, 'acdefg'],
])('drops the sessions that were closed longest ago by their %s, and never an open one', async (_, limits, left) => {
  for (const session of 'abcdefg') await record(session, 'f', session);
  expect(sessions()).toBe('abcdefg');
  for (const session of 'bcdefg') await close(session, limits);
  expect(sessions()).toBe(left);
  expect(await keeps('a', 'a')).toBe(true);
});

it('closes a session that never edited', async () => {
  await open('s').close();
  expect(readdirSync(stateDir)).toEqual([]);
});
