import { DomainError, LruCache } from '@farhand/protocol';
import { randomUUID } from 'node:crypto';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { DiffSource } from '../git/changes.js';
import { Git } from '../git/git.js';
import { type RawPath, fields, nulTerminated } from '../git/raw-path.js';

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

// info/attributes outranks the project's .gitattributes, so bytes are stored as they are and no diff is suppressed.
const SKELETON = {
  HEAD: 'ref: refs/heads/unused\n',
  config: '[core]\n\trepositoryformatversion = 0\n',
  'info/attributes': '* -text -eol -crlf -filter -ident !working-tree-encoding !diff\n',
};

const CONFIG = {
  'core.fileMode': 'true',
  'core.symlinks': 'true',
  'core.ignoreCase': 'false',
  'core.protectNTFS': 'false',
  'core.protectHFS': 'false',
  'core.looseCompression': '1',
  'core.excludesFile': '/dev/null',
  'core.attributesFile': '/dev/null',
  // An update then writes the entries that changed, not the whole index.
  'core.splitIndex': 'true',
  'splitIndex.sharedIndexExpire': 'now',
};

const BATCH_BYTES = 16 * 1024 * 1024;

export interface TreeEntry {
  path: RawPath;
  mode: string;
  id: string;
}

export interface Difference {
  before: TreeEntry;
  after: TreeEntry;
}

/** A Git directory of the runner's own, whose working tree is a project. It has no refs: `prune` is told what to keep. */
export class ObjectStore {
  // A tree never changes, and one check asks the same of it many times.
  private readonly listings = new LruCache<readonly RawPath[]>(2);
  private readonly comparisons = new LruCache<readonly Difference[]>(4);

  constructor(
    readonly dir: string,
    readonly root: string,
    private readonly closing: AbortSignal,
  ) {}

  async create(): Promise<void> {
    for (const folder of ['objects', 'refs', 'info']) {
      await mkdir(join(this.dir, folder), { recursive: true, mode: 0o700 });
    }
    for (const [name, content] of Object.entries(SKELETON)) {
      await writeFile(join(this.dir, 'next'), content);
      await rename(join(this.dir, 'next'), join(this.dir, name));
    }
  }

  /** Git with an empty index, so that it neither loads the real one nor reads a working file in place of a blob. */
  git({ workTree = this.root, signal = this.closing, index = 'no-index', config = {} } = {}): Git {
    const env = {
      GIT_DIR: this.dir,
      GIT_INDEX_FILE: join(this.dir, index),
      GIT_WORK_TREE: workTree,
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_CONFIG_NOSYSTEM: '1',
    };
    return new Git(workTree, { own: true, signal, env, config: { ...CONFIG, ...config } });
  }

  withIndex(): Git {
    return this.git({ index: 'index' });
  }

  /** The comparison of an earlier snapshot with the current one. */
  since(before: string, current: string, signal?: AbortSignal): DiffSource {
    return { git: this.git({ signal }), command: ['diff-tree', before, current], mount: '', endsAtWorkingFiles: true };
  }

  async entries(tree: string, path?: string): Promise<TreeEntry[]> {
    const output = await this.git().run(['ls-tree', '-r', '-z', tree, '--', ...(path ? [path] : [])]);
    return fields(output).map((record) => {
      const tab = record.indexOf('\t');
      const [mode = '', , id = ''] = record.slice(0, tab).split(' ');
      return { path: record.slice(tab + 1), mode, id };
    });
  }

  async paths(tree: string): Promise<readonly RawPath[]> {
    return (
      this.listings.get(tree) ??
      this.listings.set(tree, fields(await this.git().run(['ls-tree', '-r', '-z', '--name-only', tree])))
    );
  }

  /** Each file that differs, as both trees have it. Unlike `listChanges`, it reads no content. */
  async differences(before: string, after: string): Promise<readonly Difference[]> {
    const known = before === after ? [] : this.comparisons.get(before + after);
    if (known) return known;
    const records = fields(await this.git().run(['diff-tree', '-r', '-z', before, after]));
    const found = records.flatMap((record, at) => {
      if (at % 2 === 1) return [];
      const [oldMode = '', mode = '', oldId = '', id = ''] = record.slice(1).split(' ');
      const path = records[at + 1] ?? '';
      return { before: { path, mode: oldMode, id: oldId }, after: { path, mode, id } };
    });
    return this.comparisons.set(before + after, found);
  }

  /** A tree with some files replaced. An entry whose mode is `ABSENT` removes its path. */
  async compose(tree: string, entries: TreeEntry[]): Promise<string> {
    if (entries.length === 0) return tree;
    const index = `index-${randomUUID()}`;
    const git = this.git({ index, config: { 'core.splitIndex': 'false' } });
    // Removals go first, since a file may take the place of a folder.
    const lines = entries
      .toSorted((a, b) => a.mode.localeCompare(b.mode))
      .map(({ mode, id, path }) => `${mode} ${id}\t${path}`);
    try {
      await git.run(['read-tree', tree]);
      await git.run(['update-index', '-z', '--index-info'], { input: nulTerminated(lines) });
      return await git.text(['write-tree']);
    } finally {
      await rm(join(this.dir, index), { force: true });
    }
  }

  /** The contents of these blobs, by id. */
  async read(ids: string[]): Promise<Map<string, Buffer>> {
    const output = await this.git().run(['cat-file', '--batch'], { input: idLines(ids) });
    const blobs = new Map<string, Buffer>();
    for (let at = 0; at < output.length;) {
      const start = output.indexOf('\n', at) + 1;
      const [id = '', , size] = output.toString('latin1', at, start - 1).split(' ');
      if (size === undefined) {
        throw new DomainError(
          'git_failed',
          `The snapshot store has lost ${id}.`,
          "Ask the user to check the runner's disk.",
        );
      }
      blobs.set(id, output.subarray(start, start + Number(size)));
      at = start + Number(size) + 1;
    }
    return blobs;
  }

  /** As `read`, for any number of blobs, of which it holds only a few megabytes at a time. */
  async *readEach(ids: string[]): AsyncGenerator<[id: string, content: Buffer]> {
    let batch: string[] = [];
    let bytes = 0;
    for (const [id, size] of await this.sizes(ids)) {
      batch.push(id);
      if ((bytes += size) < BATCH_BYTES) continue;
      yield* await this.read(batch);
      [batch, bytes] = [[], 0];
    }
    if (batch.length > 0) yield* await this.read(batch);
  }

  async sizes(ids: string[]): Promise<Map<string, number>> {
    const lines = await this.git().text(['cat-file', '--batch-check'], { input: idLines(ids) });
    return new Map([...lines.matchAll(/(\w+) blob (\d+)/g)].map(([, id = '', size]) => [id, Number(size)]));
  }

  write(content: string | Buffer): Promise<string> {
    return this.git().text(['hash-object', '-w', '--stdin'], { input: Buffer.from(content) });
  }

  /** Deletes every object that neither the index nor one of these trees holds, unless it was written after `before`. */
  async prune(keep: string[], before?: number): Promise<void> {
    const expiry = before === undefined ? 'now' : `@${Math.floor(before / 1000)} +0000`;
    await this.withIndex().run(['prune', `--expire=${expiry}`, ...new Set(keep)]);
  }

  async bytesOnDisk(): Promise<number> {
    const sizes = (await this.git().text(['count-objects', '-v'])).matchAll(/^size.*: (\d+)$/gm);
    return [...sizes].reduce((sum, [, kibibytes]) => sum + Number(kibibytes) * 1024, 0);
  }
}

function idLines(ids: string[]): Buffer {
  return Buffer.from([...new Set(ids)].map((id) => `${id}\n`).join(''));
}
