import { describe, expect, it } from '@jest/globals';
import { createHash } from 'node:crypto';
import { appendFileSync, chmodSync, mkdirSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { numbered } from '../../support/texts.js';
import { codex, raw, replacing, workbench } from './workbench.js';

const bench = workbench();
const { put, at, bytes, seen, tree } = bench;

async function session() {
  const caller = await bench.product.session();
  return {
    caller,
    change: (...changes: object[]) => caller.ok('edit_project_files', { changes }),
    undo: (args = {}) => caller.ok('undo_session_changes', args),
    cannotUndo: (args = {}) => caller.fails('undo_session_changes', args),
  };
}

describe('undo_session_changes', () => {
  it('takes back every kind of change, and the folders made for them', async () => {
    put({ edited: raw('a\r\n\xfc'), 'kept/gone': raw('\0\x01'), old: 'o\n' });
    chmodSync(at('kept/gone'), 0o755);
    symlinkSync('old', at('link'));
    const before = tree();
    const mine = await session();
    await mine.change(replacing('edited', 'a', 'b'), { kind: 'create', path: 'new/deep/file', content: 'n' });
    await mine.change(replacing('edited', 'b', 'c'), replacing('new/deep/file', 'n', 'm'));
    await mine.change({ kind: 'delete', ...(await seen('kept/gone')) }, { kind: 'delete', path: 'link' });
    await mine.caller.ok('apply_patch', { patch: codex('*** Update File: old', '*** Move to: new/name', '-o', '+p') });
    await mine.change({ kind: 'create', path: 'old', content: 'a second one' });

    const { reverted, not_undone, warnings } = await mine.undo();
    expect(tree()).toEqual(before);
    expect(reverted).toContainEqual({ path: 'new/name', action: 'removed' });
    expect([not_undone, warnings]).toEqual([undefined, undefined]);
    expect(await mine.undo()).toEqual({ changed: false, reverted: [] });
  });

  it('gives a file that it deleted and made again its old mode, unless someone set another', async () => {
    put({ later: 'a\n', atOnce: 'a\n' });
    chmodSync(at('later'), 0o755);
    const mine = await session();
    await mine.change({ kind: 'delete', ...(await seen('later')) });
    await mine.change({ path: 'later', content: 'b\n' });
    await mine.caller.ok('apply_patch', { patch: codex('*** Delete File: atOnce', '*** Add File: atOnce', '+b') });
    chmodSync(at('atOnce'), 0o755);
    await mine.undo();
    expect(tree()).toEqual({ later: '*a\n', atOnce: '*a\n' });
  });

  it("leaves another session's file, and earlier uncommitted work", async () => {
    put({ x: 'dirty\n', y: 'dirty\n' });
    const [first, second] = [await session(), await session()];
    await first.change(replacing('x', 'dirty', 'first'));
    await second.change(replacing('y', 'dirty', 'second'));
    await first.undo();
    expect(tree()).toEqual({ x: 'dirty\n', y: 'second\n' });
  });

  it('keeps what others changed in the same file, between and after its edits', async () => {
    put({ f: numbered(12) });
    const [mine, theirs] = [await session(), await session()];
    await mine.change(replacing('f', 'line 2\n', 'mine\n'));
    await theirs.change(replacing('f', 'line 5\n', 'theirs\nand more\n'));
    await mine.change(replacing('f', 'line 8\n', ''));
    appendFileSync(at('f'), 'formatted\n');
    chmodSync(at('f'), 0o755);
    expect(await mine.undo()).toEqual({ changed: true, reverted: [{ path: 'f', action: 'merged' }] });
    expect(tree().f).toBe(`*${numbered(12).replace('line 5\n', 'theirs\nand more\n')}formatted\n`);
  });

  it('follows a rename, and a conversion of line endings', async () => {
    put({ f: numbered(6) });
    const mine = await session();
    await mine.change(replacing('f', 'line 2', 'mine'));
    await mine.change({ kind: 'rename', ...(await seen('f')), to_path: 'g' });
    put({ g: bytes('g').replaceAll('\n', '\r\n') });
    await mine.undo({ paths: ['g'] });
    expect(tree()).toEqual({ f: numbered(6).replaceAll('\n', '\r\n') });
  });

  it('writes nothing on a conflict, says where, and can undo the rest by path', async () => {
    put({ f: numbered(6), 'd/clean': 'a', deleted: 'a', removed: 'a' });
    const mine = await session();
    await mine.change(replacing('f', 'line 3', 'mine'), replacing('d/clean', 'a', 'b'), replacing('removed', 'a', 'b'));
    await mine.change({ kind: 'create', path: 'made', content: 'a' }, { kind: 'delete', ...(await seen('deleted')) });
    put({ f: `top\n${bytes('f').replace('mine', 'theirs')}`, made: 'theirs', deleted: 'theirs' });
    rmSync(at('removed'));
    const before = tree();

    const failure = await mine.cannotUndo();
    expect(failure).toMatchObject({ error_kind: 'undo_conflict', state_changed: false });
    expect(failure.conflicts.map(({ path }) => path).sort()).toEqual(['deleted', 'f', 'made', 'removed']);
    expect(failure.conflicts).toContainEqual(expect.objectContaining({ path: 'f', lines: '4-4' }));
    expect(tree()).toEqual(before);

    expect(await mine.undo({ paths: ['./d/'] })).toEqual({
      changed: true,
      reverted: [{ path: 'd/clean', action: 'restored' }],
    });
    expect(tree()).toEqual({ ...before, 'd/clean': 'a' });
  });

  it('restores a folder that it replaced with a link, and not where the link leads', async () => {
    put({ 'd/f': 'a\n', 'elsewhere/g': '' });
    const before = tree();
    const mine = await session();
    const link =
      'diff --git a/d b/d\nnew file mode 120000\n--- /dev/null\n+++ b/d\n@@ -0,0 +1 @@\n+elsewhere\n\\ No newline\n';
    await mine.caller.ok('apply_patch', { patch: `${link}diff --git a/d/f b/f\nrename from d/f\nrename to f\n` });
    expect(tree().d).toBe('-> elsewhere');
    await mine.undo();
    expect(tree()).toEqual(before);
  });

  it('removes, once, a folder that it made for a file which it has deleted since', async () => {
    const mine = await session();
    await mine.change({ path: 'scratch/deep/f', content: 'a' });
    await mine.change({ kind: 'delete', ...(await seen('scratch/deep/f')) });
    await mine.undo();
    expect(tree()).toEqual({});
    mkdirSync(at('scratch'));
    await mine.undo();
    expect(tree()).toEqual({ scratch: 'folder' });
  });

  it('lists what its edit tools did not write', async () => {
    put({ edited: 'a\n', both: 'a\n' });
    const mine = await session();
    await mine.change(replacing('edited', 'a', 'b'));
    put({ generated: 'by a command\n', both: 'a\nby a command\n' });
    await mine.change(replacing('both', 'a\nby', 'b\nby'));
    const { not_undone } = await mine.undo();
    expect(not_undone.map(({ path }) => path).sort()).toEqual(['both', 'generated']);
    expect(tree()).toEqual({ edited: 'a\n', both: 'a\nby a command\n', generated: 'by a command\n' });
  });

  it('counts an edit recorded through _wc, and no edit made outside the session', async () => {
    put({ recorded: 'a', loose: 'a' });
    const mine = await session();
    const _wc = { record: mine.caller.opened.session_id };
    await bench.caller.ok('edit_project_files', { changes: [replacing('recorded', 'a', 'b')], _wc });
    await bench.change(replacing('loose', 'a', 'b'));
    await mine.undo();
    expect(tree()).toEqual({ recorded: 'a', loose: 'b' });
  });

  it('brings back large files that Git ignores, deleted one by one', async () => {
    const sizes = { a: 30, b: 30, c: 30, d: 30, e: 33 };
    const content = (name) => Buffer.alloc(sizes[name] * 1024 * 1024, name);
    put({ '.gitignore': 'data/\n' });
    const mine = await session();
    for (const name in sizes) {
      put({ [`data/${name}`]: content(name) });
      await mine.change({ kind: 'delete', ...(await seen(`data/${name}`)) });
    }
    expect((await mine.undo()).not_undone).toBeUndefined();
    for (const name in sizes)
      expect([name, readFileSync(at(`data/${name}`)).equals(content(name))]).toEqual([name, true]);
  });

  it('is suggested when a write swaps a file for a comment', async () => {
    put({ f: numbered(3000) });
    const mine = await session();
    const write = { ...(await seen('f')), overwrite: true, content: 'line 1\n// ... rest unchanged\n' };
    expect((await mine.caller.ok('write_project_file', write)).warnings).toEqual([
      expect.stringMatching(/^f lost 2998 of its 3000 lines.* undo this/),
    ]);
    await mine.undo();
    expect(bytes('f')).toBe(numbered(3000));
  });

  it('takes back artifacts, whichever tool wrote them', async () => {
    put({ saved: raw('\0old'), uploaded: 'old', copied: 'old', source: 'copy' });
    chmodSync(at('saved'), 0o755);
    const before = tree();
    const { caller, undo } = await session();
    const [content_base64, overwrite, { project }] = [btoa('new'), true, bench.product];
    for (const path of ['saved', 'made/new'])
      await caller.ok('save_project_artifact', { path, content_base64, overwrite });
    const { upload_id } = await caller.ok('begin_artifact_upload', { path: 'uploaded', overwrite });
    await caller.ok('upload_artifact_chunk', { path: 'uploaded', upload_id, offset: 0, content_base64 });
    await caller.ok('finish_artifact_upload', { path: 'uploaded', upload_id });
    const ends = { source_project: project, destination_project: project };
    await caller.ok('transfer_project_artifact', {
      ...ends,
      source_path: 'source',
      destination_path: 'copied',
      overwrite,
    });
    expect(tree()).toEqual({
      ...before,
      saved: '*new',
      made: 'folder',
      'made/new': 'new',
      uploaded: 'new',
      copied: 'copy',
    });
    await undo();
    expect(tree()).toEqual(before);
  });

  it('names a file whose old content has gone from its store, and undoes the rest', async () => {
    // Only a large content has a file of its own.
    const only = 'only copy'.repeat(20_000);
    put({ small: 'a', gone: only });
    const mine = await session();
    await mine.change(replacing('small', 'a', 'b'), { kind: 'delete', ...(await seen('gone')) });
    const name = createHash('sha256').update(only).digest('hex');
    const { data } = bench.product;
    rmSync(
      join(
        data,
        readdirSync(data, { recursive: true }).find((path) => path.includes('/undo/') && path.endsWith(name)),
      ),
    );
    expect((await mine.undo()).not_undone).toEqual([{ path: 'gone', reason: expect.stringContaining('undo store') }]);
    expect(tree()).toEqual({ small: 'a' });
  });
});

describe('undo_session_changes with redo', () => {
  it('takes back an undo of every kind of change, which can then be undone again', async () => {
    put({ edited: 'a\n', gone: 'g', old: 'o\n' });
    chmodSync(at('gone'), 0o755);
    const before = tree();
    const mine = await session();
    await mine.change(replacing('edited', 'a', 'b'), { kind: 'create', path: 'new/deep/file', content: 'n' });
    await mine.change(
      { kind: 'delete', ...(await seen('gone')) },
      { kind: 'rename', ...(await seen('old')), to_path: 'name' },
    );
    const after = tree();

    await mine.undo();
    expect((await mine.undo({ redo: true })).not_undone).toBeUndefined();
    expect(tree()).toEqual(after);
    expect(await mine.undo({ redo: true })).toEqual({ changed: false, reverted: [] });
    await mine.undo();
    expect(tree()).toEqual(before);
  });

  it('goes back one undo at a time, or to the last that changed the paths, and keeps what others did since', async () => {
    put({ f: numbered(9), g: 'a', h: 'a' });
    const mine = await session();
    await mine.change(replacing('f', 'line 2', 'mine'), replacing('g', 'a', 'b'), replacing('h', 'a', 'b'));
    for (const path of 'fgh') await mine.undo({ paths: [path] });
    appendFileSync(at('f'), 'theirs\n');
    expect((await mine.undo({ redo: true, paths: ['f'] })).reverted).toEqual([{ path: 'f', action: 'merged' }]);
    await mine.undo({ redo: true });
    expect(tree()).toEqual({ f: `${numbered(9).replace('line 2', 'mine')}theirs\n`, g: 'a', h: 'b' });

    put({ g: 'theirs' });
    expect((await mine.cannotUndo({ redo: true })).error_kind).toBe('undo_conflict');
    expect(bytes('g')).toBe('theirs');
  });
});
