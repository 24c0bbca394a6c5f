import 'reflect-metadata';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Mutex } from 'async-mutex';
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import type { RunnerConfig } from '../../../apps/runner/src/config/runner-config.js';
import { SnapshotSettings } from '../../../apps/runner/src/config/snapshot-settings.js';
import { Project } from '../../../apps/runner/src/projects/project.js';
import { SecretsPolicy } from '../../../apps/runner/src/projects/secrets-policy.js';
import { Baselines } from '../../../apps/runner/src/snapshots/baselines.js';
import { SnapshotStore } from '../../../apps/runner/src/snapshots/snapshot-store.js';

const stores: SnapshotStore[] = [];
afterEach(async () => {
  await Promise.all(stores.splice(0).map((store) => store.onModuleDestroy()));
});

/** Opening the same `stateDir` again is what a restart of the runner does. */
function open(root: string, { settings = {}, stateDir = folder(), hide = [] as string[] } = {}) {
  const config = { settings: { snapshots: SnapshotSettings.parse(settings) } } as RunnerConfig;
  const secrets = new SecretsPolicy(root, { hide, allow: [] }, []);
  const project = new Project({ id: 'app', path: root, allow_patch: true }, root, stateDir, secrets, () => new Mutex());
  const store = new SnapshotStore(config);
  stores.push(store);
  const baselines = new Baselines(store, config);
  const request = { project, signal: new AbortController().signal };
  const fingerprint = () => store.fingerprint(project);
  return {
    project,
    store,
    stateDir,
    fingerprint,
    paths: async () => store.paths(project, await fingerprint()),
    text: async (path: string, tree?: string) =>
      (await store.read(project, tree ?? (await fingerprint()), path))?.toString(),
    begin: (sessionId: string) => baselines.open({ sessionId }, request),
    release: (sessionId: string) => baselines.release({ sessionId }, request),
    baseline: (sessionId: string) => baselines.of(project, sessionId),
    changes: (sessionId: string) => baselines.changes({ sessionId, maxFiles: 1 }, request),
  };
}

describe('a snapshot', () => {
  it('holds tracked files, ignored or not, and untracked source, but no secret or cache', async () => {
    const dir = repository({ 'built/tracked.js': '', 'node_modules/vendored.js': '', '.env': 'x' });
    writeFiles(dir, { '.gitignore': 'built/\n', '.git/info/exclude': 'mine\n', mine: '', 'built/other.js': '' });
    writeFiles(dir, { 'node_modules/a.js': '', 'a/__pycache__/a.pyc': '', 'target/debug/a': '', 'KEY.PEM': '' });
    writeFiles(dir, { 'target/source.rs': '', '.env.example': '' });
    const expected = ['.env.example', '.gitignore', 'built/tracked.js', 'node_modules/vendored.js', 'target/source.rs'];
    expect(await open(dir).paths()).toEqual(expected);
  });

  it('follows .gitignore in a plain folder', async () => {
    expect(await open(folder({ '.gitignore': '*.o\n', 'a.c': '', 'a.o': '' })).paths()).toEqual(['.gitignore', 'a.c']);
  });

  it('holds the working files of submodules and nested repositories, by their own rules', async () => {
    const dir = repository();
    const library = repository({ 'kept.o': '' });
    git(dir, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, 'lib');
    writeFiles(dir, { 'lib/.gitignore': '*.o\n', 'lib/dropped.o': '', 'lib/deep/n.txt': 'one' });
    git(join(dir, 'lib/deep'), 'init', '-q');
    const { paths, text } = open(dir);
    expect(await paths()).toEqual(['.gitmodules', 'lib/.gitignore', 'lib/deep/n.txt', 'lib/kept.o']);
    writeFiles(dir, { 'lib/deep/n.txt': 'two' });
    expect(await text('lib/deep/n.txt')).toBe('two');
  });

  it('holds raw bytes, whatever the attributes say', async () => {
    const attributes = '* text eol=lf ident working-tree-encoding=UTF-16LE\n';
    expect(await open(folder({ '.gitattributes': attributes, a: '$Id: x $\r\n' })).text('a')).toBe('$Id: x $\r\n');
  });

  it('has the id that Git gives the same files, whatever came before', async () => {
    const dir = repository({ a: 'a', 'dir/b': 'b', c: 'c', 'é\n': 'e' });
    const { fingerprint } = open(dir);
    const remove = (path: string) => rmSync(join(dir, path), { recursive: true });
    const steps = [
      () => remove('c'),
      () => writeFiles(dir, { c: 'back', d: 'new' }),
      () => chmodSync(join(dir, 'c'), 0o755),
      () => (remove('a'), writeFiles(dir, { 'a/inner': 'i' })),
      () => (remove('a'), writeFiles(dir, { a: 'a' })),
      () => writeFiles(dir, { '.gitignore': 'd\n' }),
      () => (remove('dir'), symlinkSync(folder({ b: 'outside' }), join(dir, 'dir'))),
      () => (remove('dir'), writeFiles(dir, { 'dir/b': 'b' })),
    ];
    for (const step of steps) {
      step();
      const copy = folder();
      execFileSync('cp', ['-a', `${dir}/.`, copy]);
      commitAll(copy);
      expect(await fingerprint()).toBe(git(copy, 'rev-parse', 'HEAD^{tree}').trim());
    }
  });

  it('sees a change that keeps the size and the timestamp', async () => {
    const dir = folder();
    const { text } = open(dir);
    for (const content of ['a', 'b', 'c', 'd', 'e', 'f']) {
      writeFileSync(join(dir, 'file'), content);
      utimesSync(join(dir, 'file'), 1e9, 1e9);
      expect(await text('file')).toBe(content);
    }
  });

  it('sees a change made while an earlier one was being taken', async () => {
    const dir = folder();
    const { fingerprint, store, project } = open(dir);
    const calls = [];
    for (let n = 0; n < 30; n++) {
      writeFiles(dir, { [`file-${n}`]: '' });
      calls.push(fingerprint());
      await new Promise((resolve) => setTimeout(resolve, 5));
    }
    for (const [n, tree] of (await Promise.all(calls)).entries()) {
      expect(await store.paths(project, tree)).toContain(`file-${n}`);
    }
  });

  it('notices a change to a file too large to copy', async () => {
    const dir = folder({ big: 'a'.repeat(2000) });
    const { fingerprint, text } = open(dir, { settings: { max_file_mb: 0.001 } });
    const first = await fingerprint();
    expect(await text('big')).toContain('keeps no copy');
    writeFiles(dir, { big: 'b'.repeat(2000) });
    expect(await fingerprint()).not.toBe(first);
    writeFiles(dir, { big: 'a'.repeat(2000) });
    expect(await fingerprint()).toBe(first);
    writeFiles(dir, { big: 'small' });
    expect(await text('big')).toBe('small');
  });

  it('passes over a pipe, and survives a file that it may not read', async () => {
    const dir = repository({ pipe: '', locked: 'text' });
    rmSync(join(dir, 'pipe'));
    execFileSync('mkfifo', [join(dir, 'pipe')]);
    chmodSync(join(dir, 'locked'), 0);
    const { paths, text } = open(dir);
    expect(await paths()).toEqual(['locked']);
    expect(await text('locked')).toContain(process.getuid?.() === 0 ? 'text' : 'unreadable');
    chmodSync(join(dir, 'locked'), 0o644);
    expect(await text('locked')).toBe('text');
  });

  it('survives files that come and go while it is taken', async () => {
    const dir = folder({ steady: '' });
    const script = `let n = 0; setInterval(() => { fs.writeFileSync('t' + ++n, 'x'.repeat(n % 5000)); fs.rmSync('t' + (n - 400), { force: true }); })`;
    const churn = spawn(process.execPath, ['-e', script], { cwd: dir });
    const { paths } = open(dir);
    try {
      for (let seen = 0; seen < 15;) {
        const now = await paths();
        expect(now).toContain('steady');
        // Files have begun to go once the first is gone.
        if (now.length > 1 && !now.includes('t1')) seen++;
      }
    } finally {
      churn.kill();
      await once(churn, 'exit');
    }
    expect(await paths()).toEqual(await open(dir).paths());
  });

  it.each(['index.lock', 'index'])('recovers when a crash has left a bad %s', async (name) => {
    const dir = folder({ a: 'a' });
    const { fingerprint, stateDir } = open(dir);
    await fingerprint();
    writeFiles(stateDir, { [`snapshots/store-v1/${name}`]: 'half' });
    writeFiles(dir, { a: 'b' });
    expect(await open(dir, { stateDir }).text('a')).toBe('b');
  });

  it('drops a file that a new secrets policy hides', async () => {
    const dir = folder({ a: 'a', private: 'p' });
    const { fingerprint, stateDir } = open(dir);
    await fingerprint();
    expect(await open(dir, { stateDir, hide: ['private'] }).paths()).toEqual(['a']);
  });

  it.each([{ max_files: 2 }, { max_store_mb: 0.01 }])('is refused beyond %j', async (settings) => {
    const { fingerprint, begin, baseline } = open(folder({ a: '', b: '', c: '' }), { settings });
    await expect(fingerprint()).rejects.toMatchObject({ kind: 'snapshot_too_large' });
    begin('s');
    expect(await baseline('s')).toMatchObject({ state: 'missing', reason: expect.stringContaining('too large') });
  });
});

describe('a baseline', () => {
  it('holds edits back until it is taken, and is never taken twice', async () => {
    const dir = repository({ a: 'a\n' });
    const { project, begin, changes, stateDir } = open(dir, { settings: { baseline_hold_secs: 20 } });
    begin('s');
    await project.write(async () => writeFiles(dir, { a: 'b\n', c: 'c\n' }));
    const found = await changes('s');
    expect(found).toMatchObject({ total: 2, additions: 2, deletions: 1, files: [{ path: 'a', status: 'modified' }] });
    expect(found.baseline).toMatchObject({ state: 'exact', head: git(dir, 'rev-parse', 'HEAD').trim() });
    const restarted = open(dir, { stateDir });
    restarted.begin('s');
    expect(await restarted.changes('s')).toEqual(found);
  });

  it('is inexact if edits could not wait for it, and missing if it was never taken', async () => {
    const dir = folder({ a: 'a' });
    const { begin, baseline } = open(dir, { settings: { baseline_hold_secs: 0 } });
    begin('late');
    writeFiles(dir, { a: 'b' });
    expect((await baseline('late')).state).toBe('inexact');
    expect((await baseline('other')).state).toBe('missing');
  });

  it('stays missing if the runner stopped while taking it', async () => {
    const dir = folder({ a: 'a' });
    const first = open(dir);
    first.begin('s');
    await first.store.onModuleDestroy();
    await first.baseline('s');
    const second = open(dir, { stateDir: first.stateDir });
    second.begin('s');
    expect((await second.baseline('s')).state).toBe('missing');
  });
});

describe('eviction', () => {
  const MB = 1024 * 1024;

  it('bounds the store, and spares baselines and checkpoints', async () => {
    const dir = folder({ data: 'baseline' });
    const { begin, baseline, fingerprint, store, project, text } = open(dir, { settings: { max_store_mb: 1 } });
    const snapshots = store.of(project);
    begin('s');
    const { tree: opening } = await baseline('s');
    writeFiles(dir, { data: 'checkpoint' });
    const saved = await fingerprint();
    await snapshots.checkpoints.put('c', { version: 1, id: 'c', tree: saved, createdAt: 0 });
    for (let n = 0; n < 30; n++) {
      writeFiles(dir, { data: randomBytes(100_000) });
      await fingerprint();
      await snapshots.idle();
      expect(await snapshots.objects.bytesOnDisk()).toBeLessThan(MB);
    }
    expect([await text('data', opening), await text('data', saved)]).toEqual(['baseline', 'checkpoint']);
  });

  it('refuses to keep more once what it must spare fills the store', async () => {
    const dir = folder();
    const { begin, baseline, release } = open(dir, { settings: { max_store_mb: 1 } });
    const openWithNewData = (id: string) => {
      writeFiles(dir, { data: randomBytes(220_000) });
      begin(id);
      return baseline(id);
    };
    for (const id of ['a', 'b', 'c', 'd']) expect((await openWithNewData(id)).state).toBe('exact');
    expect(await openWithNewData('e')).toMatchObject({
      state: 'missing',
      reason: expect.stringContaining('close sessions'),
    });
    for (const id of ['a', 'b']) await release(id);
    expect((await openWithNewData('f')).state).toBe('exact');
  });
});
