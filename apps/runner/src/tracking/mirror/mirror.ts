import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import type { SnapshotSettings } from '../../config/snapshot-settings.js';
import { isWithin } from '../../files/is-within.js';
import { commonFolderOf } from '../../git/git-folder.js';
import type { Project } from '../../projects/project.js';
import { MB } from '../../snapshots/source-index.js';
import { type Change, changesOf } from './changes.js';
import { Contents } from './contents.js';
import { type GitLocation, locateGit } from './git-location.js';
import { Keeper } from './keeper.js';
import { SourceRules } from './source-rules.js';
import { type Node, Tree } from './tree.js';
import { type Difference, Walk, type WalkOptions } from './walk.js';

const DECIDES_CACHES = /(^|\/)(\.gitignore|info\/exclude|index)$/;

export interface LookOptions extends WalkOptions {
  /** Tries again to copy what there was no room for. The changes that this gives are not real. */
  retry?: boolean;
  /** Called once it is known what cannot be kept, which is before the long part. */
  onAllotted?: () => void;
}

/**
 * A copy of all that a command could destroy in a project. Unlike a snapshot it holds ignored files, secrets and Git's
 * own data, and nothing is ever shown from it. Only one call may run at a time.
 */
export class Mirror {
  readonly tree: Tree;
  readonly contents: Contents;
  git: GitLocation;

  constructor(
    private readonly project: Project,
    folder: string,
    private readonly settings: SnapshotSettings,
    private readonly closing: AbortSignal,
  ) {
    this.tree = new Tree(join(folder, 'tree.jsonl'));
    this.contents = new Contents(join(folder, 'contents'));
    this.git = { top: project.root };
  }

  /** False once its folder has been deleted, as it is with a worktree. */
  get exists(): boolean {
    return existsSync(this.contents.folder);
  }

  async load(): Promise<void> {
    await Promise.all([this.contents.load(), this.tree.load()]);
    for (const node of this.tree.all()) {
      if (node.id === undefined || node.unread === 'unkept') continue;
      // A power cut can leave a copy short.
      if (node.unread ?? this.contents.sizeOf(node.id) === node.size) this.contents.hold(node.id);
      else {
        this.contents.drop(node.id);
        node.ctimeMs = 0;
      }
    }
    await this.locateGit();
  }

  /** A Git directory that is found outside the project is in the next look. */
  async locateGit(): Promise<void> {
    const found = await locateGit(this.project.root);
    const common = commonFolderOf(found.own ?? '');
    if (common.startsWith('../') && !this.tree.outside.includes(common)) this.tree.outside.push(common);
    this.git = found;
  }

  /** The path as the tree has it, if an absolute one is among those that it covers. */
  pathOf(real: string): string | undefined {
    const { root } = this.project;
    const isCovered = ['', ...this.tree.outside].some((folder) => isWithin(resolve(root, folder), real));
    return isCovered ? relative(root, real) : undefined;
  }

  /** Brings it up to date, and returns what changed. The contents of that last until `save`, unless they are held. */
  async look(options: LookOptions = {}): Promise<Change[]> {
    const { tree, contents } = this;
    const isFirst = tree.roots.size === 0;
    if (options.retry) this.markForRetry();
    const differences = await this.update(options);
    const changes = isFirst ? [] : await changesOf(differences, tree, contents);
    if (changes.some(({ path }) => DECIDES_CACHES.test(path))) await this.adoptFormerCaches();
    return changes;
  }

  async save(): Promise<void> {
    await this.tree.save();
    await this.contents.collect();
  }

  private async update({ retry, onAllotted, ...options }: LookOptions): Promise<Difference[]> {
    const { project, tree, contents, settings, closing } = this;
    const rules = new SourceRules(project.root, this.git.top);
    const differences = await new Walk(project, tree, rules, settings.max_files, closing).run(options);
    const store = settings.max_store_mb * MB;
    const limits = { source: store, git: store, ignored: settings.max_ignored_mb * MB };
    const keeper = new Keeper(project.root, tree, contents, limits, closing);
    const toCopy = await keeper.allot(differences, { retry });
    onAllotted?.();
    await keeper.copy(toCopy);
    for (const { before } of differences) contents.release(before?.id);
    return differences;
  }

  private markForRetry(): void {
    for (const node of [...this.tree.exceptions]) {
      if (node.unread) node.ctimeMs = 0;
      else if (node.skipped === 'crowded') this.forget(node);
    }
  }

  /** Their files were there all along, so they are no change. */
  private async adoptFormerCaches(): Promise<void> {
    const rules = new SourceRules(this.project.root, this.git.top);
    const only: string[] = [];
    for (const node of [...this.tree.exceptions].filter(({ skipped }) => skipped === 'cache')) {
      if (await rules.isCache(join(this.project.root, node.path), node.kind === 'folder')) continue;
      this.forget(node);
      only.push(node.path);
    }
    if (only.length > 0) await this.update({ only });
  }

  private forget(node: Node): void {
    this.tree.remove(node);
    const parent = this.tree.find(node.path.slice(0, Math.max(node.path.lastIndexOf('/'), 0)));
    if (parent) this.tree.put({ ...parent, ctimeMs: 0 });
  }
}
