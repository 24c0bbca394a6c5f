import { afterEach, beforeEach, expect, it } from '@jest/globals';
import fc from 'fast-check';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { entryOf } from '../entry.js';
import { append } from '../transaction/addition.js';
import { KeptContents } from './kept-contents.js';
import { recordsOf } from './record-list.js';
import { sessionsActiveSince } from './undo-folders.js';
import { UndoStore } from './undo-store.js';

let stateDir: string;
let clock = 0;
beforeEach(() => void (stateDir = mkdtempSync(join(tmpdir(), 'farhand-test-'))));
afterEach(() => rmSync(stateDir, { recursive: true }));

const LIMITS = { sessionBytes: 250, sessionRecords: 3, closedBytes: 2500, closedSessions: 5 };
const open = (session: string, limits = {}) => new UndoStore({ stateDir }, session, { ...LIMITS, ...limits });
const content = (fill?: string) => (fill === undefined ? undefined : entryOf(Buffer.alloc(100, fill)));
const keeps = async (session: string, fill: string) => (await open(session).restorable(content(fill))) !== undefined;
const sessions = () => readdirSync(join(stateDir, 'undo')).sort().join('');

const logOf = (session: string) => join(stateDir, 'undo', session, 'log');

function record(session: string, path: string, from?: string, to?: string, limits = {}) {
  return open(session, limits).enter(
    [{ path, before: content(from), after: content(to) }],
    { madeFolders: [] },
    append,
  );
}

/** As a restarted runner finds it, with nothing in memory. */
function reopened(session: string, limits = {}) {
  const copy = `${session}-${++clock}`;
  cpSync(join(stateDir, 'undo', session), join(stateDir, 'undo', copy), { recursive: true });
  return { name: copy, store: open(copy, limits) };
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
  const [log, removed] = [await open('s').load(), [{ path: 'c', before: content('c') }]];
  await open('s').save({ ...log, undos: [recordsOf(removed)] }, removed);
  expect(await keeps('s', 'c')).toBe(true);
});

it('does not count what an undo saved against later changes', async () => {
  const store = open('s');
  const removed = [...'abc'].map((path) => ({ path, before: content(path) }));
  await store.save({ ...(await store.load()), undos: [recordsOf(removed)] }, removed);
  await record('s', 'f', 'd', 'e');
  expect(await Promise.all([...'abcd'].map((fill) => keeps('s', fill)))).toEqual([true, true, true, true]);
});

it('refuses one file too many, and still takes changes to those that it has', async () => {
  for (const path of 'abc') await record('s', path, undefined, 'x');
  await expect(record('s', 'd', undefined, 'x')).rejects.toThrow('at most 3 changed files');
  await record('s', 'a', 'x', 'y');
  expect((await open('s').load()).records.map(({ path }) => path)).toEqual([...'abc']);
});

it('leaves nothing under the name of a content until its copy is whole', async () => {
  const { sha256 } = content('a');
  const contents = new KeptContents(stateDir);
  mkdirSync(contents.dir);
  async function* cutShort() {
    yield Buffer.from('a');
    throw new Error('killed');
  }
  await expect(contents.keep({ sha256, bytes: cutShort() })).rejects.toThrow();
  expect((await contents.places()).has(sha256)).toBe(false);
  await contents.keep(content('a'));
  expect([...(await contents.places())]).toEqual([[sha256, { size: 100 }]]);
});

it('does not restore from a content that is damaged', async () => {
  for (const fill of 'ab') await record('s', fill, fill);
  writeFileSync(logOf('s'), readFileSync(logOf('s'), 'latin1').replace('a'.repeat(100), 'x'.repeat(100)));
  const { name } = reopened('s');
  expect([await keeps(name, 'a'), await keeps(name, 'b')]).toEqual([false, true]);
});

it('says that a log is damaged, and does not drop what follows the damage', async () => {
  for (const fill of 'ab') await record('s', fill, fill);
  writeFileSync(logOf('s'), readFileSync(logOf('s'), 'latin1').replace('"path":"a"', '"path":"x"'));
  await expect(reopened('s').store.load()).rejects.toThrow('undo log is damaged');
});

it.each([
  ['its header', (frame: Buffer) => frame.subarray(0, 40)],
  ['its record', (frame: Buffer) => frame.subarray(0, 120)],
  ['its contents', (frame: Buffer) => frame.subarray(0, -1)],
  ['all its blocks', (frame: Buffer) => frame.fill(0)],
  ['its last block', (frame: Buffer) => frame.fill(0, frame.length - 50)],
])('ignores a last change that lost %s, and goes on after it', async (_, spoil) => {
  await record('s', 'a', 'a');
  const whole = readFileSync(logOf('s'));
  await record('s', 'b', 'b');
  writeFileSync(logOf('s'), Buffer.concat([whole, spoil(readFileSync(logOf('s')).subarray(whole.length))]));
  const { name } = reopened('s');
  await record(name, 'c', 'c');
  const again = reopened(name);
  expect((await again.store.load()).records.map(({ path }) => path)).toEqual([...'ac']);
  expect(await keeps(again.name, 'c')).toBe(true);
});

it('writes as much for an edit in an old session as in a young one', async () => {
  const limits = { sessionBytes: Infinity, sessionRecords: Infinity };
  const many = Array.from({ length: 1000 }, (_, n) => ({ path: `f${n}`, before: entryOf(Buffer.from(`${n}`)) }));
  await open('old', limits).enter(many, { madeFolders: [] }, append);
  await record('young', 'first', 'x');
  const growth = async (session: string) => {
    const before = statSync(logOf(session));
    await record(session, 'f', 'a', 'b', limits);
    expect(statSync(logOf(session)).ino).toBe(before.ino);
    return statSync(logOf(session)).size - before.size;
  };
  expect(await growth('old')).toBe(await growth('young'));
});

it.each([100_000, 200_000])('stays small over a long run of edits to a file of %d bytes', async (size) => {
  const version = (n: number) => entryOf(Buffer.alloc(size, n));
  for (let n = 0; n < 40; n++) {
    const changes = [{ path: 'f', before: version(n), after: version(n + 1) }];
    await open('s', { sessionBytes: 2 * size }).enter(changes, { madeFolders: [`d${n % 2}`] }, append);
  }
  const folder = join(stateDir, 'undo/s');
  const sizes = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map(
    (name) => statSync(join(folder, name)).size,
  );
  expect(sizes.reduce((sum, one) => sum + one)).toBeLessThan(1_700_000);
  for (const store of [open('s'), reopened('s').store]) {
    const records = [{ before: { sha256: version(0).sha256 }, after: { sha256: version(40).sha256 } }];
    expect(await store.load()).toMatchObject({ records, madeFolders: ['d0', 'd1'] });
    for (const n of [0, 40]) expect((await store.content(version(n).sha256))?.equals(version(n).bytes)).toBe(true);
  }
});

it('holds the same in memory as on the disk, whatever the edits', async () => {
  const [path, fill] = [fc.constantFrom(...'fgh'), fc.constantFrom(undefined, ...'abc')];
  const edits = fc.array(
    fc.record({ path, from: fill, to: fill }).filter(({ from, to }) => from !== to),
    { minLength: 1 },
  );
  const limits = { sessionBytes: Infinity, sessionRecords: Infinity };
  const isSame = async (list: { path: string; from?: string; to?: string }[]) => {
    const session = `p${++clock}`;
    for (const { path, from, to } of list) await record(session, path, from, to, limits);
    const [warm, cold] = [open(session), reopened(session).store];
    expect(await cold.load()).toEqual(await warm.load());
    expect(await cold.sizes()).toEqual(await warm.sizes());
  };
  await fc.assert(fc.asyncProperty(edits, isSame), { numRuns: 15, seed: 1 });
});

it('opens a log that was kept as one JSON text, and keeps all of it through the next edit', async () => {
  const [before, after] = [...'ab'].map((fill) => ({ sha256: content(fill).sha256 }));
  const records = [
    { path: 'f', before, after },
    { path: 'g', after, job: 'j', uncertain: true },
  ];
  const log = { version: 1, records, madeFolders: ['d'], undos: [[{ path: 'h', before: after }]], forgotten: ['x'] };
  mkdirSync(join(stateDir, 'undo/s/contents'), { recursive: true });
  writeFileSync(join(stateDir, 'undo/s/log.json'), JSON.stringify(log));
  for (const fill of 'ab') writeFileSync(join(stateDir, 'undo/s/contents', content(fill).sha256), content(fill).bytes);
  expect(await open('s').load()).toEqual(log);
  expect(await sessionsActiveSince({ stateDir }, 1)).toEqual(['s']);
  await record('s', 'f', 'b', 'c');
  const { name, store } = reopened('s');
  const continued = { ...records[0], after: { sha256: content('c').sha256 } };
  expect(await store.load()).toEqual({ ...log, records: [continued, records[1]] });
  expect(await Promise.all([...'abc'].map((fill) => keeps(name, fill)))).toEqual([true, true, true]);
});

it.each([
  ['size', {}, 'aefg'],
  ['number', { closedBytes: 100_000 }, 'acdefg'],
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
