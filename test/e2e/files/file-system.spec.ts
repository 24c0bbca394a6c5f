import { describe, expect, it } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, linkSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { folder } from '../../support/folders.js';
import { codex, replacing, treeOf, workbench } from './workbench.js';

const bench = workbench();
const { put, at, bytes, change, refused, seen, tree } = bench;

describe('modes and owners', () => {
  it.each([0o755, 0o600, 0o2775])('keeps mode %d', async (mode) => {
    put({ f: '1' });
    chmodSync(at('f'), mode);
    await change(replacing('f', '1', '2'));
    expect([bytes('f'), statSync(at('f')).mode & 0o7777]).toEqual(['2', mode]);
  });

  (process.getuid?.() === 0 ? it : it.skip)("keeps another account's ownership", async () => {
    put({ f: '1' });
    chownSync(at('f'), 4321, 8765);
    await change(replacing('f', '1', '2'));
    expect(statSync(at('f'))).toMatchObject({ uid: 4321, gid: 8765 });
  });

  it('refuses to change a read-only file', async () => {
    put({ f: '1' });
    chmodSync(at('f'), 0o444);
    expect((await refused(replacing('f', '1', '2'))).error_kind).toBe('read_only_file');
  });

  it('refuses a pipe without waiting on it', async () => {
    execFileSync('mkfifo', [at('pipe')]);
    expect((await refused(replacing('pipe', 'a', 'b'))).error_kind).toBe('not_file');
  });
});

describe('links', () => {
  it('writes through a link inside the project, even a dangling one', async () => {
    put({ target: '1' });
    symlinkSync('target', at('link'));
    symlinkSync('later', at('dangling'));
    await change(replacing('link', '1', '2'), { kind: 'create', path: 'dangling', content: '3' });
    expect(tree()).toEqual({ target: '2', link: '-> target', later: '3', dangling: '-> later' });
  });

  it('deletes and renames the link, not its target', async () => {
    put({ target: '1' });
    symlinkSync('target', at('a'));
    symlinkSync('target', at('b'));
    await change({ kind: 'delete', path: 'a' }, { kind: 'rename', path: 'b', to_path: 'c' });
    expect(tree()).toEqual({ target: '1', c: '-> target' });
  });

  it('writes nothing outside the project', async () => {
    const outside = folder({ f: '1' });
    put({ mine: '1' });
    symlinkSync(join(outside, 'f'), at('file'));
    symlinkSync(join(outside, 'new'), at('dangling'));
    symlinkSync(outside, at('dir'));
    for (const attempt of [
      replacing('file', '1', '2'),
      { kind: 'create', path: 'dangling', content: '' },
      { kind: 'create', path: 'dir/new', content: '' },
      { kind: 'rename', ...(await seen('mine')), to_path: 'dir/new' },
    ]) {
      expect((await refused(attempt)).error_kind).toBe('invalid_path');
    }
    const link = `diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+${outside}\n\\ No newline at end of file\n`;
    const diff = `${link}--- /dev/null\n+++ b/l/new\n@@ -0,0 +1 @@\n+x\n`;
    expect((await bench.caller.fails('apply_unified_diff', { diff })).error_kind).toBe('not_directory');
    expect(treeOf(outside)).toEqual({ f: '1' });
  });

  it('keeps hard links that are all in the project', async () => {
    put({ a: '1', 'd/other': '' });
    linkSync(at('a'), at('d/b'));
    const { warnings } = await change(replacing('a', '1', '22'));
    expect([bytes('d/b'), statSync(at('a')).nlink]).toEqual(['22', 2]);
    expect(warnings).toEqual([expect.stringContaining('d/b')]);
  });

  it('splits from a hard link outside the project, and says so', async () => {
    const twin = join(folder({ twin: '1' }), 'twin');
    linkSync(twin, at('a'));
    const { warnings } = await change(replacing('a', '1', '2'));
    expect([bytes('a'), readFileSync(twin, 'utf8')]).toEqual(['2', '1']);
    expect(warnings).toEqual([expect.stringContaining('split')]);
  });

  it.each(['./f', 'soft', 'hard', 'here/f'])('refuses one file changed as both f and %s', async (alias) => {
    put({ f: 'a b' });
    symlinkSync('f', at('soft'));
    symlinkSync('.', at('here'));
    linkSync(at('f'), at('hard'));
    expect((await refused(replacing('f', 'a', 'A'), replacing(alias, 'b', 'B'))).error_kind).toBe('duplicate_path');
    expect(bytes('f')).toBe('a b');
  });
});

describe('names', () => {
  it('renames by letter case alone, keeping the inode', async () => {
    put({ 'readme.md': 'x' });
    const { ino } = statSync(at('readme.md'));
    await change({ kind: 'rename', ...(await seen('readme.md')), to_path: 'README.md' });
    expect([tree(), statSync(at('README.md')).ino]).toEqual([{ 'README.md': 'x' }, ino]);
  });

  it.each([
    ['e\u0301.md', '\u00e9.md'],
    ['at 9\u202fAM.txt', 'at 9 AM.txt'],
  ])('reaches %j as %j', async (onDisk, asked) => {
    put({ [onDisk]: '1' });
    await change({ ...(await seen(asked)), ...replacing(asked, '1', '2') });
    expect(tree()).toEqual({ [onDisk]: '2' });
  });

  it('renames a file to an equivalent spelling, and back at an undo', async () => {
    put({ 'e\u0301.md': '1', 'at 9\u202fAM.txt': '2' });
    const before = tree();
    const mine = await bench.product.session();
    await mine.ok('apply_patch', { patch: 'diff --git a/x b/y\nrename from e\u0301.md\nrename to \u00e9.md\n' });
    expect(Object.keys(tree())).toContain('\u00e9.md');
    const changes = [{ ...(await seen('at 9\u202fAM.txt')), to_path: 'at 9 AM.txt' }];
    await mine.ok('edit_project_files', { changes });
    expect(tree()).toEqual({ '\u00e9.md': '1', 'at 9 AM.txt': '2' });
    await mine.ok('undo_session_changes');
    expect(tree()).toEqual(before);
  });

  (process.platform === 'linux' ? it : it.skip)('prefers the exact name to an equivalent one', async () => {
    put({ 'e\u0301': '1', '\u00e9': '1' });
    await change(replacing('\u00e9', '1', '2'));
    expect(tree()).toEqual({ 'e\u0301': '1', '\u00e9': '2' });
  });
});

describe('secrets', () => {
  it.each(['.env', '.ENV', 'keys/a.pem', '.git/description'])('keeps %s from every tool', async (path) => {
    put({ [path]: 'dummy=hunter2\n', plain: 'x' });
    symlinkSync(path, at('alias'));
    const before = tree();
    const diff = `--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@\n-dummy=\n+x\n`;
    const calls: [string, Record<string, unknown>][] = [
      ['read_files', { items: [{ path }] }],
      ['read_file', { path: 'alias' }],
      ['edit_project_files', { changes: [replacing('alias', 'dummy =', 'x')] }],
      ['edit_project_files', { changes: [{ kind: 'delete', path }] }],
      ['edit_project_files', { changes: [{ kind: 'rename', path, to_path: 'open' }] }],
      ['edit_project_files', { changes: [{ kind: 'rename', ...(await seen('plain')), to_path: path }] }],
      ['write_project_file', { path, content: '' }],
      ['replace_in_file', { path, old: 'dummy', new: '' }],
      ['apply_patch', { patch: codex(`*** Delete File: ${path}`) }],
      ['apply_unified_diff', { diff, deny_sensitive_paths: false }],
      ['apply_unified_diff', { diff: `diff --git a/${path} b/open\ncopy from ${path}\ncopy to open\n` }],
      ['validate_patch', { patch: diff }],
    ];
    for (const [tool, args] of calls) {
      const { raw } = await bench.caller.call(tool, args);
      expect(raw).toContain('sensitive_path');
      expect(raw).not.toContain('hunter2');
    }
    expect(tree()).toEqual(before);
  });

  it('leaves examples and source about secrets open', async () => {
    put({ '.env.example': 'A=1', 'tokens/parse.ts': 'A=1' });
    await change(replacing('.env.example', '1', '2'), replacing('tokens/parse.ts', '1', '2'));
    expect([bytes('.env.example'), bytes('tokens/parse.ts')]).toEqual(['A=2', 'A=2']);
  });
});
