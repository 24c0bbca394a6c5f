import { type Stats, existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { errorCode } from '@farhand/protocol';
import { isFleeting } from '../../git/git-folder.js';
import type { Project } from '../../projects/project.js';
import { CLOCK_TICK_MS, COARSEST_TICK_MS } from '../../snapshots/survey.js';
import type { SourceRules } from './source-rules.js';
import { StatPool } from './stat-pool.js';
import type { Node, Share, Tree } from './tree.js';

const TURN_MS = 10;
const NO_THROW = { throwIfNoEntry: false };
/** Git packs its loose objects long before a folder has so many, so only a repository that is never packed gets here. */
const MANY_OBJECTS = 40;
/** With fewer, threads would cost more than they save. */
const MANY_FILES = 5000;

const pool = new StatPool();

export interface WalkOptions {
  /** Only these paths, with all that is new or gone beneath them. */
  only?: string[];
  /** Only folders whose list of names has changed, which misses a write in place. */
  namesOnly?: boolean;
}

export interface Difference {
  before?: Node;
  after?: Node;
}

/**
 * One comparison of the disk with the tree. It brings the tree's folders up to date, and leaves changed files to be
 * read. The calls are synchronous, because a promise for each would cost several times the call itself.
 */
export class Walk {
  /** A file's `after` has no id yet, and is not in the tree. */
  readonly differences: Difference[] = [];
  /** Ignored folders come last, so that it is they that are skipped if there are too many files. */
  private readonly postponed: Node[] = [];
  private pausedAt = performance.now();
  private found = 0;
  /** If threads have looked already, the paths that were not as seen and the folders above them. */
  private suspects?: Set<string>;

  constructor(
    private readonly project: Project,
    private readonly tree: Tree,
    private readonly rules: SourceRules,
    private readonly maxFiles: number,
    private readonly closing: AbortSignal,
  ) {}

  async run({ only, namesOnly = false }: WalkOptions): Promise<Difference[]> {
    if (!only && !namesOnly && this.tree.size > MANY_FILES) this.suspects = await this.findSuspects();
    if (only) await this.follow(only);
    else
      for (const root of ['', ...this.tree.outside])
        await this.examine(root, undefined, this.tree.roots.get(root), namesOnly);
    for (const folder of this.postponed) await this.enter(folder, false);
    return this.differences;
  }

  private async findSuspects(): Promise<Set<string>> {
    const suspects = new Set<string>();
    for (const { path } of await pool.suspectsAmong(this.project.root, nodesToCheck(this.tree.roots.values())))
      for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1)) suspects.add(path.slice(0, end));
    return suspects;
  }

  /** Looks at each path from the nearest folder above it that is known, and still is a folder. */
  private async follow(paths: string[]): Promise<void> {
    const done = new Set<string>();
    for (const path of paths) {
      const root = this.tree.outside.find((outside) => `${path}/`.startsWith(`${outside}/`)) ?? '';
      const names = path.slice(root.length).split('/').filter(Boolean);
      let [parent, at]: [Node | undefined, string] = [undefined, root];
      for (let next = names.shift(); !done.has(at); next = names.shift()) {
        const [node, stats] = [this.tree.find(at), this.lstat(at)];
        if (next === undefined || !node?.children || !stats?.isDirectory()) {
          done.add(at);
          if (node?.children && stats?.isDirectory()) this.noteMode(node, stats);
          else await this.examine(at, parent, node, false);
        } else [parent, at] = [node, childOf(at, next)];
      }
    }
  }

  private noteMode(node: Node, { mode }: Stats): void {
    if (mode !== node.mode)
      this.differences.push({ before: node, after: this.tree.put({ ...node, mode, ctimeMs: 0 }) });
  }

  private async examine(
    path: string,
    parent: Node | undefined,
    known: Node | undefined,
    namesOnly: boolean,
  ): Promise<void> {
    await this.pause();
    const name = path.slice(path.lastIndexOf('/') + 1);
    if (name.includes('\ufffd') && !this.lstat(path)) {
      if (!known && parent) this.tree.put({ ...parent, path, kind: 'file', skipped: 'misspelt', children: undefined });
      return;
    }
    const stats = this.lstat(path);
    if (stats === null) return;
    const kind = stats?.isDirectory()
      ? 'folder'
      : stats?.isSymbolicLink()
        ? 'link'
        : stats?.isFile()
          ? 'file'
          : undefined;
    const old = known && kind && (known.kind === 'folder') === (kind === 'folder') ? known : undefined;
    if (known && !old) this.remove(known);
    if (!stats || !kind || old?.skipped) return;
    if (old && isAsSeen(old, stats)) return old.children && this.examineChildren(old, namesOnly);
    if (!old && (this.project.secrets.isFarhands(path) || (parent?.repo !== undefined && isFleeting(name)))) return;

    const real = join(this.project.root, path);
    const repo = kind === 'folder' && isGitFolder(path, parent, real) ? path : parent?.repo;
    const share = old?.share ?? (await this.shareOf(path, parent, repo, kind === 'folder'));
    const node: Node = { path, kind, share, repo, ...stampOf(stats) };
    // What has been kept stays so, or a command could first call a folder a cache and then delete it.
    if (!old && parent && repo === undefined && (await this.rules.isCache(real, kind === 'folder')))
      return void this.tree.put({ ...node, skipped: 'cache' });
    if (kind !== 'folder') {
      this.found += old ? 0 : 1;
      return void this.differences.push({ before: old, after: node });
    }
    if (old?.mode !== node.mode) this.differences.push({ before: old, after: node });
    if (old) return this.list(this.tree.put(node), namesOnly);
    if (share === 'ignored' && parent?.share !== 'ignored') this.postponed.push(node);
    else await this.enter(node, namesOnly);
  }

  private async enter(folder: Node, namesOnly: boolean): Promise<void> {
    const names = this.namesIn(folder);
    if (
      folder.path === '' ||
      folder.repo !== undefined ||
      this.tree.size + this.found + (names?.length ?? 0) <= this.maxFiles
    )
      return this.list(this.tree.put(folder), namesOnly, names);
    this.tree.put(Object.assign(folder, { skipped: 'crowded' }));
  }

  private async list(folder: Node, namesOnly: boolean, names = this.namesIn(folder)): Promise<void> {
    const { children = new Map<string, Node>() } = folder;
    // A folder that cannot be read is taken to hold what it did.
    if (!names) return void (folder.ctimeMs = 0);
    const present = new Set(names);
    for (const [name, child] of children) if (!present.has(name)) this.remove(child);
    for (const name of names) {
      const known = children.get(name);
      if (!known || !this.isUnchanged(known)) await this.examine(childOf(folder.path, name), folder, known, namesOnly);
    }
  }

  private async examineChildren(folder: Node, namesOnly: boolean): Promise<void> {
    const { children = new Map<string, Node>() } = folder;
    const isTrusted = namesOnly || holdsManyObjects(folder);
    let visited = 0;
    for (const child of children.values()) {
      if (++visited % 1000 === 0) await this.pause();
      if (this.suspects?.has(child.path) === false) continue;
      if (child.skipped || (!child.children && (isTrusted || this.isUnchanged(child)))) continue;
      await this.examine(child.path, folder, child, namesOnly);
    }
  }

  private isUnchanged(node: Node): boolean {
    const stats = node.children ? undefined : this.lstat(node.path);
    return stats ? isAsSeen(node, stats) : false;
  }

  private remove(node: Node): void {
    for (const before of this.tree.remove(node)) this.differences.push({ before });
  }

  private async shareOf(
    path: string,
    parent: Node | undefined,
    repo: string | undefined,
    isFolder: boolean,
  ): Promise<Share> {
    if (repo !== undefined) return 'git';
    if (!parent) return 'source';
    const isIgnored = parent.share === 'ignored' || (await this.rules.ignores(join(this.project.root, path), isFolder));
    // A secret file is small and cannot be made again, so it never competes with data for room.
    return isIgnored && (isFolder || !this.project.secrets.hides(path)) ? 'ignored' : 'source';
  }

  private namesIn({ path }: Node): string[] | undefined {
    try {
      return readdirSync(join(this.project.root, path));
    } catch {
      return undefined;
    }
  }

  /** `null` if there is no telling. */
  private lstat(path: string): Stats | undefined | null {
    try {
      return lstatSync(
        path.startsWith('..') ? join(this.project.root, path) : `${this.project.root}/${path}`,
        NO_THROW,
      );
    } catch (error) {
      return errorCode(error) === 'ENOTDIR' ? undefined : null;
    }
  }

  private async pause(): Promise<void> {
    if (performance.now() - this.pausedAt < TURN_MS) return;
    await nextTurn();
    this.closing.throwIfAborted();
    this.pausedAt = performance.now();
  }
}

/** A second change within the same tick of the disk's clock would leave these as they are, so a fresh one has no time. */
export function stampOf({
  ino,
  size,
  mtimeMs,
  ctimeMs,
  mode,
}: Stats): Pick<Node, 'ino' | 'size' | 'mtimeMs' | 'ctimeMs' | 'mode'> {
  const isFresh = Math.abs(Date.now() - ctimeMs) <= (ctimeMs % 1000 === 0 ? COARSEST_TICK_MS : CLOCK_TICK_MS);
  return { ino, size, mtimeMs, ctimeMs: isFresh ? 0 : ctimeMs, mode };
}

function isAsSeen(node: Node, { ino, size, mtimeMs, ctimeMs, mode }: Stats): boolean {
  return (
    node.ctimeMs === ctimeMs && node.mtimeMs === mtimeMs && node.size === size && node.ino === ino && node.mode === mode
  );
}

function holdsManyObjects({ repo, children, path }: Node): boolean {
  return repo !== undefined && (children?.size ?? 0) > MANY_OBJECTS && /\/objects\/[\da-f]{2}$/.test(path);
}

/** Those that a walk would look at if nothing had changed. */
function nodesToCheck(nodes: Iterable<Node>, found: Node[] = []): Node[] {
  for (const node of nodes) {
    if (node.skipped) continue;
    found.push(node);
    if (node.children && !holdsManyObjects(node)) nodesToCheck(node.children.values(), found);
  }
  return found;
}

function childOf(folder: string, name: string): string {
  return folder === '' ? name : `${folder}/${name}`;
}

/** That of a linked worktree or a submodule lies inside another. */
function isGitFolder(path: string, parent: Node | undefined, real: string): boolean {
  if (!parent) return path !== '';
  if (parent.repo === undefined) return /(^|\/)\.git$/.test(path);
  const name = path.slice(parent.repo.length + 1);
  return /^worktrees\/[^/]+$/.test(name) || (name.startsWith('modules/') && existsSync(join(real, 'HEAD')));
}
