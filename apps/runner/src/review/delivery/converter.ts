import { clip } from '@farhand/protocol';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { ABSENT } from '../../git/changes.js';
import { Git, TRUE_OBJECTS } from '../../git/git.js';
import { isFileMode } from '../../git/modes.js';
import { type RawPath, fields, isSpellable, nulTerminated, shown } from '../../git/raw-path.js';
import { type Repository, findCommit, findRepository, realFolder } from '../../git/repository.js';
import { ObjectStore, type TreeEntry } from '../../snapshots/object-store.js';
import { standInsAmong } from '../../snapshots/stand-in.js';
import { lfsFolderOf, replaceWithPointer } from './lfs.js';

/** By the path in the project. */
export type Entries = Map<RawPath, TreeEntry>;

const PLAIN_INDEX = { 'core.sparseCheckout': 'false', 'core.splitIndex': 'false', 'core.safecrlf': 'false' };
const NO_FILTER = ['unspecified', 'unset'];

/**
 * Carries files between snapshots, which hold the bytes on the disk, and the repository, which holds them with its own
 * line endings and LFS pointers. It works in folders and indexes under `scratch`, and never in the person's.
 */
export class Converter {
  constructor(
    private readonly repository: Repository,
    private readonly objects: ObjectStore,
    private readonly scratch: string,
    private readonly signal: AbortSignal,
  ) {}

  async hasCommit(id: string): Promise<boolean> {
    return (await findCommit(this.repository.git, id)) !== undefined;
  }

  async entriesOf(treeish: string | undefined): Promise<Entries> {
    return this.listed(await this.open(treeish));
  }

  /**
   * What `git add` would make of a snapshot's files on top of `parent`. `refused` has the reason for each that it
   * cannot be done for. With `keepsLfs`, LFS gets the contents that the pointers stand for.
   */
  async added(
    parent: string | undefined,
    snapshot: string,
    files: TreeEntry[],
    { keepsLfs = false } = {},
  ): Promise<{ entries: Entries; refused: Map<RawPath, string> }> {
    const refused = new Map<RawPath, string>();
    if (files.length === 0) return { entries: new Map(), refused };
    const git = await this.open(parent);
    const paths = files.map(({ path }) => path);
    const earlierFilters = await filtersOf(git, paths);
    const folderFilters = await this.filtersIn(snapshot, parent, paths);
    // Only attributes that the commit will have may decide how a file is stored in it.
    await this.write(snapshot, paths, git);
    const filters = await filtersOf(git, paths);
    const standIns = await standInsAmong(
      this.objects,
      files.map(({ id }) => id),
    );
    const lfsStore = keepsLfs && filters.includes('lfs') ? await lfsFolderOf(this.repository.git) : undefined;
    for (const [at, { path, mode, id }] of files.entries()) {
      // A filter is a program, which is never run here. Without it, an encrypted file would be committed in the clear.
      const filter = [filters[at], earlierFilters[at], folderFilters[at]].find(
        (name = '') => ![...NO_FILTER, 'lfs'].includes(name),
      );
      if (filter !== undefined)
        refused.set(path, `it needs the Git filter ${clip(filter, 40)}, which Farhand does not run`);
      else if (filters[at] === 'lfs' && isFileMode(mode)) {
        const [file, original] = [join(git.dir, shown(path)), join(this.objects.root, shown(path))];
        if (!isSpellable(path) || !(await replaceWithPointer(file, original, lfsStore)))
          refused.set(path, 'it is too large for a snapshot, and the folder no longer holds it as it was');
      } else if (standIns.has(id)) refused.set(path, 'it is too large for a snapshot, or could not be read');
    }
    const wanted = paths.filter((path) => !refused.has(path));
    await git.run(['update-index', '--add', '--replace', '-z', '--stdin'], { input: nulTerminated(wanted) });
    return { entries: await this.listed(git), refused };
  }

  /** Adds files to the snapshots as a checkout would write them. */
  async checkedOut(treeish: string | undefined, paths: RawPath[]): Promise<TreeEntry[]> {
    if (paths.length === 0) return [];
    const git = await this.open(treeish);
    const input = nulTerminated(paths);
    await git.run(['checkout-index', '-z', '--stdin'], { input });
    return this.inSnapshots(git.dir, async (store) => {
      await store.run(['update-index', '--add', '-z', '--stdin'], { input });
      return [...(await this.listed(store)).values()];
    });
  }

  /** The parent's tree with these entries, of which an absent one removes its path. */
  async treeWith(parent: string | undefined, entries: TreeEntry[]): Promise<string> {
    const git = await this.open(parent);
    const noId = (await git.text(['hash-object', '--stdin'])).replace(/./g, '0');
    const lines = entries
      .toSorted((a, b) => a.mode.localeCompare(b.mode))
      .map(({ mode, id, path }) => `${mode} ${mode === ABSENT ? noId : id}\t${this.repository.prefix}${path}`);
    await git.run(['update-index', '-z', '--index-info'], { input: nulTerminated(lines) });
    return git.text(['write-tree']);
  }

  /** The blob that is `onto` with the change from `before` to `after`, unless that change conflicts with it. */
  async merged(onto: string, before: string, after: string): Promise<string | undefined> {
    const { git } = this.repository;
    const dir = await mkdtemp(join(this.scratch, 'merge-'));
    for (const id of [onto, before, after]) await writeFile(join(dir, id), await git.run(['cat-file', 'blob', id]));
    const { exitCode, stdout } = await git.attempt([
      'merge-file',
      '--stdout',
      ...[onto, before, after].map((id) => join(dir, id)),
    ]);
    return exitCode === 0 ? git.text(['hash-object', '-w', '--stdin', '--no-filters'], { input: stdout }) : undefined;
  }

  /** The same for a submodule, unless that is not checked out. */
  async within(path: RawPath): Promise<Converter | undefined> {
    const folder = await realFolder(this.repository.git.dir, path);
    const inner = folder === undefined ? undefined : await findRepository(this.repository.git.at(folder));
    return inner?.git && inner.prefix === ''
      ? new Converter(inner, this.objects, this.scratch, this.signal)
      : undefined;
  }

  private async filtersIn(snapshot: string, parent: string | undefined, paths: RawPath[]): Promise<string[]> {
    const git = await this.open(parent);
    await this.write(snapshot, (await this.objects.paths(snapshot)).filter(holdsAttributes), git);
    return filtersOf(git, paths);
  }

  private write(snapshot: string, paths: RawPath[], { dir }: Git): Promise<void> {
    return this.inSnapshots(dir, async (store) => {
      await store.run(['read-tree', snapshot]);
      await store.run(['checkout-index', '-z', '--stdin'], { input: nulTerminated(paths) });
    });
  }

  /** Git at the project's place in an empty working tree, whose index holds a commit or a tree. */
  private async open(treeish: string | undefined): Promise<Git> {
    const top = await mkdtemp(join(this.scratch, 'tree-'));
    const dir = join(top, shown(this.repository.prefix));
    await mkdir(dir, { recursive: true });
    const env = {
      ...TRUE_OBJECTS,
      GIT_DIR: await this.repository.git.gitDir(),
      GIT_WORK_TREE: top,
      GIT_INDEX_FILE: `${top}.index`,
    };
    const git = new Git(dir, { env, config: PLAIN_INDEX, signal: this.signal });
    await git.run(['read-tree', treeish ?? '--empty']);
    return git;
  }

  private async inSnapshots<Result>(workTree: string, work: (store: Git) => Promise<Result>): Promise<Result> {
    const index = relative(this.objects.dir, join(await mkdtemp(join(this.scratch, 'index-')), 'index'));
    return work(this.objects.git({ workTree, index, signal: this.signal, config: PLAIN_INDEX }));
  }

  private async listed(git: Git): Promise<Entries> {
    const records = fields(await git.run(['ls-files', '--stage', '-z']));
    return new Map(
      records.map((record) => {
        const tab = record.indexOf('\t');
        const [mode = '', id = ''] = record.slice(0, tab).split(' ');
        const path = record.slice(tab + 1);
        return [path, { path, mode, id }];
      }),
    );
  }
}

export function holdsAttributes(path: RawPath): boolean {
  return /(^|\/)\.gitattributes$/.test(path);
}

async function filtersOf(git: Git, paths: RawPath[]): Promise<string[]> {
  const answers = fields(await git.run(['check-attr', '-z', '--stdin', 'filter'], { input: nulTerminated(paths) }));
  return answers.filter((_, at) => at % 3 === 2);
}
