import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, folder, git, repository, writeFiles } from '../../support/folders.js';
import { seeded } from '../../support/fuzz.js';
import { allPages } from '../review/pages.js';
import { site } from './site.js';

const madeOf = (pieces: string[], minLength: number, maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { minLength, maxLength }).map((parts) => parts.join(''));

// Both are made of what Git's own output is made of.
const name = madeOf(['a', 'b', ' ', ' b', '\t', '\n', '"', '\\', ':', '#', '? ', '1 ', ' -> ', '*', 'é', '\x01'], 1, 3);
const content = madeOf(
  [
    'x\n',
    'y',
    '\n',
    '\r\n',
    '\r',
    'diff --git a/a b/a\n',
    'index 0..1\n',
    '-- a/a\n',
    '++ b/a\n',
    '@@ -1 +1 @@\n',
    '\\ No',
  ],
  0,
  8,
);
/** Each file's content before and after. One that goes with the content that another arrives with is a rename. */
const histories = fc.array(content, { minLength: 3, maxLength: 3 }).chain((contents) => {
  const version = fc.constantFrom(undefined, ...contents);
  return fc.uniqueArray(fc.record({ name, before: version, after: version }), {
    selector: (file) => file.name,
    minLength: 6,
    maxLength: 12,
  });
});

const STATUS_LINE = /^.. ("(?:[^"\\]|\\.)*"|.+?)(?: -> (.+))?$/;

const namesIn = (dir: string) => readdirSync(dir).filter((name) => name !== '.git');
const filesIn = (dir: string) =>
  Object.fromEntries(namesIn(dir).map((name) => [name, readFileSync(join(dir, name), 'utf8')]));

function replaceFiles(dir: string, files) {
  for (const name of namesIn(dir)) rmSync(join(dir, name));
  writeFiles(dir, files);
}

test('whatever the names and contents, the list and the status name each change, and the diff makes it', async () => {
  const dir = repository();
  git(dir, 'config', 'core.protectNTFS', 'false');
  const project = (await site({ dir })).project('dir');

  const holds = fc.asyncProperty(histories, fc.boolean(), async (files, isStaged) => {
    const [before, after] = ['before', 'after'].map((side) =>
      Object.fromEntries(files.filter((file) => file[side] !== undefined).map((file) => [file.name, file[side]])),
    );
    replaceFiles(dir, before);
    commitAll(dir);
    replaceFiles(dir, after);
    if (isStaged) git(dir, 'add', '--all');
    const changed = files.filter((file) => file.before !== file.after).map((file) => file.name);

    const pages = await allPages(project, 'show_changes', { include_diff: true });
    const listed = pages[0].files.flatMap(({ path, from }) => (from ? [from, path] : [path]));
    expect(listed.sort()).toEqual(changed.sort());

    const lines = (await project.ok('git_status')).stdout.split('\n').slice(1, -1);
    const dirty = lines.flatMap((line) => STATUS_LINE.exec(line).slice(1).filter(Boolean));
    expect(dirty.map((path) => (path.startsWith('"') ? JSON.parse(path) : path)).sort()).toEqual(changed);

    const copy = folder(before);
    const input = pages.map(({ diff }) => diff ?? '').join('');
    execFileSync('git', ['-c', 'core.protectNTFS=false', 'apply', '--allow-empty'], {
      cwd: copy,
      input,
      stdio: 'pipe',
    });
    expect(filesIn(copy)).toEqual(after);
  });
  await fc.assert(holds, seeded(12));
});
