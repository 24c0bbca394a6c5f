import { beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { chmodSync, existsSync, linkSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, writeFiles } from '../../support/folders.js';
import { connect, startServer } from '../../support/product.js';
import { codex, empty, treeOf } from './workbench.js';

const dir = folder();
const faultFile = join(folder(), 'fault.json');
let server;
let runner;

const edit = (path: string) => [`*** Update File: ${path}`, '-old', '+new'];
const patch = codex(
  ...['*** Delete File: gone', '*** Delete File: swap/inner', '*** Add File: swap', '+file now'],
  ...['*** Update File: from', '*** Move to: made/to', '*** Add File: made/new', '+new'],
  ...edit('script'),
  ...edit('linked'),
);
const BEFORE = {
  gone: 'g',
  swap: 'folder',
  'swap/inner': 'i',
  from: 'f',
  script: '*old\n',
  linked: 'old\n',
  twin: 'old\n',
};
const AFTER = {
  swap: 'file now\n',
  made: 'folder',
  'made/to': 'f',
  'made/new': 'new\n',
  script: '*new\n',
  linked: 'new\n',
  twin: 'new\n',
};
/** Two deletions, a folder cleared, one made, a move, four writes, and the removal of the journal. */
const STEPS = Array.from({ length: 10 }, (_, at) => at + 1);

beforeAll(async () => {
  server = await startServer();
  const env = { NODE_OPTIONS: `--import ${new URL('./faults.mjs', import.meta.url)}`, FAULT_FILE: faultFile };
  runner = await connect(server.url, dir, { env });
});

beforeEach(() => {
  empty(dir);
  writeFiles(dir, { gone: 'g', 'swap/inner': 'i', from: 'f', script: 'old\n', linked: 'old\n' });
  chmodSync(join(dir, 'script'), 0o755);
  linkSync(join(dir, 'linked'), join(dir, 'twin'));
});

function arm(step: number, fault: string) {
  writeFileSync(faultFile, JSON.stringify({ dir, step, fault }));
}

async function killedAt(step: number, meanwhile = () => {}) {
  const session = await server.caller.session(runner.project);
  arm(step, 'SIGKILL');
  const answer = session.fails('apply_patch', { patch });
  expect(await runner.exited).toBeNull();
  const torn = treeOf(dir);
  meanwhile();
  await runner.start();
  expect((await answer).error_kind).toBe('outcome_unknown');
  return { session, torn };
}

describe('a batch', () => {
  it('lands whole when nothing fails, and can be undone after a restart', async () => {
    const session = await server.caller.session(runner.project);
    await session.ok('apply_patch', { patch });
    expect(treeOf(dir)).toEqual(AFTER);
    await runner.kill();
    await runner.start();
    await session.ok('undo_session_changes');
    expect(treeOf(dir)).toEqual(BEFORE);
  });

  it.each(STEPS)('is taken back when the disk is full at step %d', async (step) => {
    const session = await server.caller.session(runner.project);
    const { ino } = statSync(join(dir, 'script'));
    arm(step, 'ENOSPC');
    expect(await session.fails('apply_patch', { patch })).toMatchObject({
      error_kind: 'disk_full',
      state_changed: false,
    });
    expect(treeOf(dir)).toEqual(BEFORE);
    expect(statSync(join(dir, 'script'))).toMatchObject({ ino, nlink: 1 });
    expect(readdirSync(journals())).toEqual([]);
  });

  it('is taken back when the file system refuses a name', async () => {
    const changes = [
      { path: 'script', edits: [{ old_text: 'old', new_text: 'new' }] },
      { kind: 'create', path: `made/${'x'.repeat(300)}`, content: '' },
    ];
    const failure = await server.caller.fails('edit_project_files', { project: runner.project, changes });
    expect(failure).toMatchObject({ error_kind: 'invalid_path', state_changed: false });
    expect(treeOf(dir)).toEqual(BEFORE);
  });

  it.each([3, 6, 8, 10])('is taken back at the next start after a kill at step %d', async (step) => {
    const { session, torn } = await killedAt(step);
    expect(torn).not.toEqual(BEFORE);
    expect(treeOf(dir)).toEqual(BEFORE);
    // Had the undo record outlived the rollback, this would be a conflict.
    writeFiles(dir, { script: 'later\n' });
    expect((await session.ok('undo_session_changes')).reverted).toEqual([]);
  });

  it('spares what someone changed before the next start, and keeps the original', async () => {
    await killedAt(10, () => {
      writeFiles(dir, { script: 'theirs\n', 'made/new': 'theirs\n' });
      rmSync(join(dir, 'swap'));
    });
    expect(treeOf(dir)).toEqual({ ...BEFORE, script: '*theirs\n', made: 'folder', 'made/new': 'theirs\n' });
    const rescued = /is in (\S+)\./.exec(runner.log())?.[1] ?? '';
    expect(existsSync(rescued)).toBe(true);
    expect(Object.values(treeOf(join(rescued, '..')))).toEqual(['*old\n']);
  });
});

/** Where the runner keeps its journals, under the data folder that it was given. */
function journals() {
  const paths = readdirSync(runner.data, { recursive: true, encoding: 'utf8' });
  return join(runner.data, paths.find((path) => path.endsWith('transactions')) ?? 'transactions');
}
