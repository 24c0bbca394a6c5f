import { beforeAll, describe, expect, it } from '@jest/globals';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  readdirSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { pathsOf, site } from './site.js';

const dirs = {
  whole: repository({
    'a.txt': 'a\r\nb\n',
    'run.sh': 'x\n',
    'dir/in.txt': 'in\n',
    file: 'f\n',
    '.gitattributes': '* text\n',
  }),
  ignored: repository({ '.gitignore': 'local.db\n', 'a.txt': 'a\n' }),
  blocked: repository({ '.gitignore': '*.o\n', 'a.txt': 'a\n', out: 'a file\n' }),
  large: folder({ 'a.txt': 'a\n' }),
  listed: folder({ 'a.txt': 'a\n' }),
};
let at: Awaited<ReturnType<typeof site<keyof typeof dirs>>>;

beforeAll(async () => {
  at = await site(dirs, { snapshots: { max_file_mb: 0.1 } });
});

const create = async (name: keyof typeof dirs, args = {}) =>
  (await at.project(name).ok('create_workspace_checkpoint', args)).checkpoint_id;
const restore = (name: keyof typeof dirs, checkpoint_id: string) =>
  at.project(name).ok('restore_workspace_checkpoint', { checkpoint_id, confirm: true });

function contents(dir: string, under = ''): string[] {
  const names = readdirSync(join(dir, under)).filter((name) => name !== '.git');
  return names.flatMap((name) => {
    const path = join(under, name);
    const stats = lstatSync(join(dir, path));
    if (stats.isDirectory()) return [`${path}/`, ...contents(dir, path)];
    if (stats.isSymbolicLink()) return `${path} -> ${readlinkSync(join(dir, path))}`;
    return `${path} ${stats.mode & 0o100} ${readFileSync(join(dir, path), 'hex')}`;
  });
}

describe('a restore', () => {
  it('puts back bytes, modes, links and folders, and can itself be undone', async () => {
    const dir = dirs.whole;
    writeFiles(dir, { 'untracked.bin': Buffer.from([0, 255, 13, 10]) });
    symlinkSync('a.txt', join(dir, 'link'));
    const original = contents(dir);
    const id = await create('whole');

    const outside = folder({ 'in.txt': 'outside\n' });
    for (const name of ['dir', 'file', 'link', 'untracked.bin']) rmSync(join(dir, name), { recursive: true });
    symlinkSync(outside, join(dir, 'dir'));
    writeFiles(dir, { 'a.txt': 'a\nb\n', 'file/now/deep.txt': 'd\n', link: 'plain\n', 'new/new.txt': 'n\n' });
    chmodSync(join(dir, 'run.sh'), 0o755);
    const later = contents(dir);

    const restored = await restore('whole', id);
    expect(restored).toMatchObject({ changed: true, written: 6, deleted: 3 });
    expect(contents(dir)).toEqual(original);
    expect(readFileSync(join(outside, 'in.txt'), 'utf8')).toBe('outside\n');
    expect(await restore('whole', id)).toEqual({ changed: false });
    commitAll(dir);
    await restore('whole', restored.saved_checkpoint_id);
    expect(contents(dir)).toEqual(later);
    expect((await restore('whole', id)).warning).toContain('HEAD has moved');
  });

  it('leaves secrets, and files that are ignored now or were then', async () => {
    const dir = dirs.ignored;
    writeFiles(dir, { 'local.db': 'then\n', 'notes.txt': 'then\n', '.env': 'then\n' });
    const id = await create('ignored');
    const kept = { 'local.db': 'now\n', 'notes.txt': 'now\n', '.env': 'now\n', 'node_modules/x/i.js': 'now\n' };
    writeFiles(dir, { ...kept, '.gitignore': 'notes.txt\n' });
    expect(await restore('ignored', id)).toMatchObject({
      written: 1,
      skipped: [
        { path: 'local.db', reason: 'ignored' },
        { path: 'notes.txt', reason: 'ignored' },
      ],
    });
    for (const path of Object.keys(kept)) expect(readFileSync(join(dir, path), 'utf8')).toBe('now\n');
  });

  it('changes nothing if one file cannot be put back', async () => {
    const id = await create('blocked');
    rmSync(join(dirs.blocked, 'out'));
    writeFiles(dirs.blocked, { 'a.txt': 'later\n', 'out/built.o': 'o' });
    const before = contents(dirs.blocked);
    const failure = await at
      .project('blocked')
      .fails('workspace_checkpoint_restore', { checkpoint_id: id, confirm: true });
    expect(failure).toMatchObject({ state_changed: false, error: expect.stringContaining('out') });
    expect(contents(dirs.blocked)).toEqual(before);
    expect((await at.project('blocked').ok('list_workspace_checkpoints')).checkpoints).toHaveLength(1);
    expect(git(dirs.blocked, 'stash', 'list')).toBe('');
  });

  it('neither writes nor deletes a file that was too large to copy', async () => {
    writeFiles(dirs.large, { 'old.bin': randomBytes(200_000) });
    const id = await create('large');
    rmSync(join(dirs.large, 'old.bin'));
    writeFiles(dirs.large, { 'new.bin': randomBytes(200_000) });
    const { skipped } = await restore('large', id);
    expect(skipped).toEqual(['new.bin', 'old.bin'].map((path) => ({ path, reason: 'not_copied' })));
    expect(['new.bin', 'old.bin'].map((name) => existsSync(join(dirs.large, name)))).toEqual([true, false]);
  });
});

describe('checkpoints', () => {
  it('are listed, read and deleted under either name, and outlive the runner', async () => {
    const project = at.project('listed');
    const notes = {
      title: 'First',
      note: 'Why',
      kind: 'last_known_good',
      labels: ['x'],
      validation: { status: 'passed' },
    };
    const first = await create('listed', { ...notes, include_untracked: true, idempotency_key: 'k' });
    expect(await create('listed', { ...notes, include_untracked: true, idempotency_key: 'k' })).toBe(first);
    const second = (await project.ok('workspace_checkpoint_create')).checkpoint_id;
    await at.runner.kill();
    await at.runner.start();

    const page = await project.ok('workspace_checkpoint_list', { limit: 1 });
    expect(page).toMatchObject({ checkpoints: [{ checkpoint_id: second }], total: 2 });
    const rest = await project.ok(page.continuation.tool, page.continuation.arguments);
    expect(rest.checkpoints).toMatchObject([{ checkpoint_id: first, title: 'First' }]);

    writeFiles(dirs.listed, { 'b.txt': 'b\n' });
    const read = await project.ok('workspace_checkpoint_show', { checkpoint_id: first, include_diff_stat: true });
    expect(read).toMatchObject(notes);
    expect(pathsOf(read.changes_since)).toEqual(['b.txt']);

    for (const tool of ['restore_workspace_checkpoint', 'delete_workspace_checkpoint']) {
      expect((await project.fails(tool, { checkpoint_id: first })).error_kind).toBe('confirmation_required');
    }
    await project.ok('workspace_checkpoint_delete', { checkpoint_id: first, confirm: true });
    expect((await project.fails('read_workspace_checkpoint', { checkpoint_id: first })).error_kind).toBe(
      'unknown_checkpoint',
    );
    const foreign = await at.project('large').fails('read_workspace_checkpoint', { checkpoint_id: second });
    expect(foreign.error_kind).toBe('unknown_checkpoint');
    const outside = await project.fails('read_workspace_checkpoint', { checkpoint_id: '../baselines/x' });
    expect(outside.error_kind).toBe('invalid_arguments');
  });
});
