import { resolve } from 'node:path';
import { gitPartOf } from '../edits/undo/undo-log.js';
import { isWithin } from '../files/is-within.js';
import { branchIn, commonFolderOf } from '../git/git-folder.js';
import type { Change } from './mirror/changes.js';
import type { Mirror } from './mirror/mirror.js';
import type { TrackedCommand } from './tracked-command.js';

/** Worktrees share a Git directory, so much that changes in it during a command is the work of another checkout. */
export class Checkouts {
  private constructor(
    private readonly root: string,
    private readonly own: string | undefined,
    /** The Git directory of the checkout that has each branch, by the branch's path. */
    private readonly holders: Map<string, string>,
  ) {}

  static async of(root: string, { git: { own }, tree, contents }: Mirror): Promise<Checkouts> {
    const common = commonFolderOf(own ?? '');
    const linked = [...(tree.find(`${common}/worktrees`)?.children?.values() ?? [])].map(({ path }) => path);
    const holders = new Map<string, string>();
    for (const folder of own === undefined ? [] : [common, ...linked, own]) {
      const branch = branchIn(await contents.read(tree.find(`${folder}/HEAD`)?.id));
      if (branch) for (const path of [branch, `logs/${branch}`]) holders.set(`${common}/${path}`, folder);
    }
    return new Checkouts(root, own, holders);
  }

  /** Without what other checkouts did to their own state. What they may have done instead is uncertain. */
  sift(changes: Change[]): Change[] {
    const { own = '' } = this;
    if (changes.some(({ path, after }) => path === `${commonFolderOf(own)}/HEAD` && !after)) return changes;
    return changes.flatMap((change) => {
      const holder = this.holderOf(change);
      if (holder === undefined || holder === own) return [change];
      const isLoss = this.holders.has(change.path) || (holder !== commonFolderOf(own) && !change.after);
      return isLoss ? [{ ...change, uncertain: true }] : [];
    });
  }

  /** Whether a command in another project could have made a change. */
  isContested(change: Change, { rivals }: TrackedCommand): boolean {
    const [path, own] = [resolve(this.root, change.path), resolve(this.root, this.own ?? '.git')];
    const isShared = isWithin(commonFolderOf(own), path);
    return rivals.some(({ root, git }) => {
      if (!isShared || git === undefined || commonFolderOf(git) !== commonFolderOf(own)) return isWithin(root, path);
      return git === own || this.holderOf(change) !== this.own;
    });
  }

  private holderOf(change: Change): string | undefined {
    const { path, repo } = change;
    if (repo === undefined || this.own === undefined || commonFolderOf(repo) !== commonFolderOf(this.own))
      return undefined;
    const isOfCheckout =
      ['head', 'index', 'checkout', 'note'].includes(gitPartOf(change) ?? '') || path === `${repo}/logs/HEAD`;
    return isOfCheckout || repo !== commonFolderOf(repo) ? repo : this.holders.get(path);
  }
}
