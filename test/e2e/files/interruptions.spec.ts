import { beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  linkSync,
  readFileSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually.js';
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
/** Two deletions, a folder cleared, one made, a move, four writes, the undo record, and the end of the journal. */
const STEPS = Array.from({ length: 11 }, (_, at) => at + 1);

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

async function killedAt(step: number, meanwhile = () => {}, sent = patch) {
  const session = await server.caller.session(runner.project);
  arm(step, 'SIGKILL');
  const answer = session.fails('apply_patch', { patch: sent });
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

  it.each([3, 6, 8, 10, 11])('is taken back at the next start after a kill at step %d', async (step) => {
    const { session, torn } = await killedAt(step);
    expect(torn).not.toEqual(BEFORE);
    expect(treeOf(dir)).toEqual(BEFORE);
    // Had the undo record outlived the rollback, this would be a conflict.
    writeFiles(dir, { script: 'later\n' });
    expect((await session.ok('undo_session_changes')).reverted).toEqual([]);
  });

  it('spares what someone changed before the next start, and keeps the original', async () => {
    await killedAt(11, () => {
      writeFiles(dir, { script: 'theirs\n', 'made/new': 'theirs\n' });
      rmSync(join(dir, 'swap'));
    });
    expect(treeOf(dir)).toEqual({ ...BEFORE, script: '*theirs\n', made: 'folder', 'made/new': 'theirs\n' });
    const rescued = /is in (\S+)\./.exec(runner.log())?.[1] ?? '';
    expect(existsSync(rescued)).toBe(true);
    expect(Object.values(treeOf(join(rescued, '..')))).toEqual(['*old\n']);
  });
});

describe('an edit of one file', () => {
  const sent = codex(...edit('script'));
  const EDITED = { ...BEFORE, script: '*new\n' };
  const [RENAME, RECORD, END] = [1, 2, 3];
  const inJournals = (ending: string) =>
    readdirSync(journals(), { recursive: true, encoding: 'utf8' }).find((name) => name.endsWith(ending));
  const inWorkFolder = (ending: string) => join(journals(), inJournals(ending));

  const untilTidy = () => eventually(() => expect(inJournals('.old')).toBeUndefined());

  async function killedWithBackup(step: number, meanwhile: (backup: string) => void) {
    await untilTidy();
    return killedAt(step, () => meanwhile(inWorkFolder('.old')), sent);
  }

  async function expectTakenBack(session, script = 'old\n') {
    expect(treeOf(dir)).toEqual({ ...BEFORE, script: `*${script}` });
    // Had the undo record stayed, this would be a conflict. The log also takes a shorter record after half of one.
    writeFiles(dir, { script: 'later\n' });
    await session.ok('apply_patch', { patch: codex('*** Add File: n', '+') });
    await session.ok('undo_session_changes');
    expect(treeOf(dir)).toEqual({ ...BEFORE, script: '*later\n' });
  }

  async function expectLanded(session) {
    expect(treeOf(dir)).toEqual(EDITED);
    await session.ok('undo_session_changes');
    expect(treeOf(dir)).toEqual(BEFORE);
  }

  it('lands, and leaves no backup behind', async () => {
    const session = await server.caller.session(runner.project);
    await session.ok('apply_patch', { patch: sent });
    await untilTidy();
    await expectLanded(session);
  });

  it.each([RENAME, RECORD, END])('is taken back when the disk is full at step %d', async (step) => {
    const session = await server.caller.session(runner.project);
    arm(step, 'ENOSPC');
    expect(await session.fails('apply_patch', { patch: sent })).toMatchObject({
      error_kind: 'disk_full',
      state_changed: false,
    });
    await expectTakenBack(session);
  });

  it.each([RENAME, RECORD])('is taken back after a kill at step %d', async (step) => {
    await expectTakenBack((await killedAt(step, undefined, sent)).session);
  });

  it('stands, and can be undone, after a kill once its record is written', async () => {
    await expectLanded((await killedAt(END, undefined, sent)).session);
  });

  it('spares what someone changed before the next start', async () => {
    const { session } = await killedAt(RECORD, () => writeFiles(dir, { script: 'theirs\n' }), sent);
    await expectTakenBack(session, 'theirs\n');
  });

  it("rescues another program's write that the kill kept it from noticing", async () => {
    await killedWithBackup(END, (backup) => writeFileSync(backup, 'theirs\n'));
    const rescued = /Their content is in (\S+)\./.exec(runner.log())?.[1] ?? '';
    expect(readFileSync(rescued, 'utf8')).toBe('theirs\n');
  });

  // A power cut is a kill that also loses some of what was not flushed.
  it('gets its record after a power cut that kept the rename, and lost the backup', async () => {
    await expectLanded((await killedWithBackup(RECORD, rmSync)).session);
  });

  it('loses its record after a power cut that lost the rename', async () => {
    const { session } = await killedWithBackup(END, (backup) => renameSync(backup, join(dir, 'script')));
    await expectTakenBack(session);
  });

  it('stands once answered, after a power cut that brought its journal back', async () => {
    const session = await server.caller.session(runner.project);
    await session.ok('apply_patch', { patch: sent });
    await runner.kill();
    writeFileSync(inWorkFolder('journal.json'), '{', { flag: 'r+' });
    expect(JSON.parse(readFileSync(inWorkFolder('journal.json'), 'utf8').split('\n')[0]).root).toBe(dir);
    await runner.start();
    await expectLanded(session);
  });

  it("is taken back from format 1's journal", async () => {
    await runner.kill();
    const [work, path] = [join(journals(), 'told'), join(dir, 'script')];
    writeFiles(work, { '0.old': 'older\n' });
    const after = { mode: 0o755, sha256: createHash('sha256').update('old\n').digest('hex') };
    const changes = [{ slot: 0, path, before: { mode: 0o644, stamp: '' }, after }];
    const journal = { version: 1, root: dir, changes, moves: [], madeFolders: [], clearedFolders: [] };
    writeFiles(work, { 'journal.json': JSON.stringify(journal) });
    await runner.start();
    expect(treeOf(dir)).toEqual({ ...BEFORE, script: 'older\n' });
  });
});

/** Where the runner keeps its journals, under the data folder that it was given. */
function journals() {
  const paths = readdirSync(runner.data, { recursive: true, encoding: 'utf8' });
  return join(runner.data, paths.find((path) => path.endsWith('transactions')) ?? 'transactions');
}
