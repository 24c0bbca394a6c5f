// One edit beside the reference filesystem server's, and in an old session beside a young one.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CONTENT, mcp, startPeer } from './peer.mjs';
import { compare, folder, start } from './product.mjs';
import { serve, tokenFor } from './team.mjs';

const ROUNDS = 501;
const OLD_FILES = 2000;
const BATCH = 10;
const functionOf = (n) => `export function twice${n}(numbers: number[]): number[] {
  return numbers.map((number) => number * 2 + ${n});
}
`;
const SOURCE = `${Array.from({ length: 95 }, (_, n) => functionOf(n)).join('')}// state: 0\n`;
const FILES = { 'a.txt': CONTENT, 'a.ts': SOURCE, 'young.txt': CONTENT, 'old.txt': CONTENT };

/** Each call changes the file, from what the last one left. */
function editing(edit) {
  let state = 0;
  return () => edit(`state: ${state}`, `state: ${++state}`);
}

async function compareWarm(tasks) {
  await compare(tasks, ROUNDS);
  return compare(tasks, ROUNDS);
}

export default async function* edits() {
  const [ours, theirs] = [folder(), folder()];
  for (const dir of [ours, theirs])
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(dir, name), text);
  const server = await serve();
  const key = await tokenFor(server, 'worker', 'runner');
  const runner = await start(['connect', server.url, ours, '--key', key, '--data', folder()]);
  const peer = await startPeer(theirs);
  const call = await mcp(`${server.url}/mcp`, { authorization: `Bearer ${await tokenFor(server, 'worker', 'user')}` });
  const callPeer = await mcp(peer.url);
  const open = async () =>
    /~s\d+/.exec(await call('work_on_project', { project: runner.project, instruction: 'Measure' }))[0];
  const change = (session_id, paths, old_text, new_text) =>
    call('edit_project_files', {
      session_id,
      changes: paths.map((path) => ({ path, edits: [{ old_text, new_text }] })),
    });
  const editingIn = (session, path) => editing((from, to) => change(session, [path], from, to));

  const young = await open();
  for (const [work, name] of [
    ['Edit 10 KB of text, ms', 'a.txt'],
    ['Edit 10 KB of TypeScript, ms', 'a.ts'],
  ]) {
    const path = join(theirs, name);
    const beside = editing((oldText, newText) => callPeer('edit_file', { path, edits: [{ oldText, newText }] }));
    const times = await compareWarm({ farhand: editingIn(young, name), beside });
    assert.equal(readFileSync(join(ours, name), 'utf8'), readFileSync(path, 'utf8'));
    yield { work, ...times, most: 1.5 * times.beside };
  }

  const old = await open();
  for (let at = 0; at < OLD_FILES; at += BATCH) {
    const paths = Array.from({ length: BATCH }, (_, n) => `f${at + n}.txt`);
    for (const path of paths) writeFileSync(join(ours, path), `${path} old\n`);
    await change(old, paths, 'old', 'new');
  }
  const times = await compareWarm({ farhand: editingIn(old, 'old.txt'), beside: editingIn(young, 'young.txt') });
  yield { work: 'An edit after 2,000 files, ms', ...times, most: 1.3 * times.beside };
  for (const process of [runner, server, peer]) await process.kill('SIGTERM');
}
