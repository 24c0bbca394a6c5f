import { beforeAll, beforeEach } from '@jest/globals';
import { lstatSync, readFileSync, readdirSync, readlinkSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { repository, writeFiles } from '../../support/folders.js';
import { share } from '../../support/product.js';

/** Bytes written as a string with one character each. */
export const raw = (bytes: string) => Buffer.from(bytes, 'latin1');

/** Everything under a folder but `.git`: a file's bytes, marked `*` if executable, `-> target`, or `folder`. */
export function treeOf(dir: string, under = ''): Record<string, string> {
  const entries = readdirSync(join(dir, under)).flatMap((name): [string, string][] => {
    const path = join(under, name);
    const stats = lstatSync(join(dir, path));
    if (name === '.git') return [];
    if (stats.isSymbolicLink()) return [[path, `-> ${readlinkSync(join(dir, path))}`]];
    if (stats.isDirectory()) return [[path, 'folder'], ...Object.entries(treeOf(dir, path))];
    return [[path, (stats.mode & 0o100 ? '*' : '') + readFileSync(join(dir, path), 'latin1')]];
  });
  return Object.fromEntries(entries);
}

export function empty(dir: string) {
  for (const name of readdirSync(dir)) if (name !== '.git') rmSync(join(dir, name), { recursive: true });
}

/** One shared repository for a test file, emptied before each test. */
export function workbench() {
  const dir = repository();
  const bench = {
    dir,
    product: undefined as unknown as Awaited<ReturnType<typeof share>>,
    caller: undefined as unknown as Caller,
    at: (path: string) => join(dir, path),
    put: (files: Parameters<typeof writeFiles>[1]) => writeFiles(dir, files),
    bytes: (path: string) => readFileSync(join(dir, path), 'latin1'),
    tree: () => treeOf(dir),
    read: async (path: string, item = {}, options = {}) =>
      (await bench.caller.ok('read_files', { items: [{ path, ...item }], ...options })).items[0],
    /** The guard for a file as it is now. */
    seen: async (path: string) => {
      const item = await bench.read(path);
      return { path, expected_read_revision: (item.output ?? item).read_revision };
    },
    change: (...changes: object[]) => bench.caller.ok('edit_project_files', { changes }),
    refused: (...changes: object[]) => bench.caller.fails('edit_project_files', { changes }),
  };
  beforeAll(async () => {
    bench.product = await share(dir);
    bench.caller = bench.product.inProject;
  });
  beforeEach(() => empty(dir));
  return bench;
}

export const replacing = (path: string, old_text: string, new_text: string, options = {}) => ({
  path,
  edits: [{ old_text, new_text, ...options }],
});

export const codex = (...lines: string[]) => ['*** Begin Patch', ...lines, '*** End Patch', ''].join('\n');
