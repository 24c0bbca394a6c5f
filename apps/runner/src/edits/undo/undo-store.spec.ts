import { afterEach, beforeEach, expect, it } from '@jest/globals';
import { mkdtempSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { entryOf } from '../entry.js';
import { withChanges } from './undo-log.js';
import { UndoStore } from './undo-store.js';

let stateDir: string;
let clock = 0;
beforeEach(() => void (stateDir = mkdtempSync(join(tmpdir(), 'farhand-test-'))));
afterEach(() => rmSync(stateDir, { recursive: true }));

const open = (session: string) =>
  new UndoStore({ stateDir }, session, { sessionBytes: 250, projectBytes: 300, sessions: 5 });
const content = (fill: string) => entryOf(Buffer.alloc(100, fill));
const keeps = async (session: string, fill: string) =>
  (await open(session).content(content(fill).sha256)) !== undefined;

async function record(session: string, path: string, from: string, to?: string) {
  const store = open(session);
  const change = { path, before: content(from), after: to === undefined ? undefined : content(to) };
  const log = withChanges(await store.load(), [change], []);
  const staged = (await store.stage(log, [change.before, change.after]))!;
  writeFileSync(staged.path, staged.content);
  utimesSync(staged.path, ++clock, clock);
  await store.sweep(log);
}

it('keeps only the first and the last of a run of edits', async () => {
  for (const [from, to] of ['ab', 'bc', 'cd']) await record('s', 'f', from, to);
  expect((await open('s').load()).records).toHaveLength(1);
  expect(await Promise.all([...'abcd'].map((fill) => keeps('s', fill)))).toEqual([true, false, false, true]);
});

it("stops keeping contents at a session's bound, but still records the change", async () => {
  for (const fill of 'abc') await record('s', fill, fill);
  expect(await Promise.all([...'abc'].map((fill) => keeps('s', fill)))).toEqual([true, true, false]);
  expect((await open('s').load()).records).toHaveLength(3);
});

it("evicts the oldest sessions' contents, and later their logs", async () => {
  for (const session of 'abcdef') await record(session, 'f', session);
  expect(await Promise.all([...'bcdef'].map((name) => keeps(name, name)))).toEqual([false, false, true, true, true]);
  expect(readdirSync(join(stateDir, 'undo')).sort()).toEqual([...'bcdef']);
});
