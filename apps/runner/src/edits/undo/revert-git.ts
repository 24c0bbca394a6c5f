import { branchIn, commonFolderOf } from '../../git/git-folder.js';
import { type Index, formatIndex, parseIndex, revertIndex, stageTheSame } from '../../git/index-file.js';
import { revertReflog } from '../../git/reflog.js';
import { type Entry, entryOf, sameContent } from '../entry.js';
import type { Restoration } from './restoration.js';
import { revertFolder } from './revert-files.js';
import { type Reverted, bytesFor, revertRecord } from './revert-record.js';
import { LOST, type Tally, asConflict } from './tally.js';
import { type UndoRecord, gitPartOf, isFolder } from './undo-log.js';
import type { UndoStore } from './undo-store.js';

export type GitRecord = UndoRecord & { repo: string };

export function isGits(record: UndoRecord): record is GitRecord {
  return record.repo !== undefined;
}

/**
 * Plans taking back what commands did in Git directories. What someone has built on stays and is named, and stops
 * nothing else: a commit of theirs must not keep lost files from coming back.
 */
export class GitReversal {
  /** Paths whose earlier records stay, because a later one did. */
  private readonly stuck = new Set<string>();
  /** Git directories whose HEAD, index and unfinished merge or rebase stay, because the checkout has moved on. */
  private readonly movedOn = new Set<string>();
  /** Those that stay altogether. */
  private readonly spared = new Set<string>();

  constructor(
    private readonly plan: Restoration,
    private readonly store: UndoStore,
    private readonly tally: Tally,
  ) {}

  /** `others` are the session's records that were not asked for. A ref that comes back may need their objects. */
  async revert(records: GitRecord[], others: GitRecord[]): Promise<void> {
    const isObject = (record: GitRecord): boolean => gitPartOf(record) === 'object';
    const byJob = new Map<string | undefined, GitRecord[]>();
    for (const record of records.filter((record) => !isObject(record)).reverse()) {
      if (!byJob.has(record.job)) byJob.set(record.job, []);
      byJob.get(record.job)?.push(record);
    }
    for (const ofJob of byJob.values()) await this.revertJob(ofJob);

    for (const record of records.filter(isObject).reverse()) {
      if (this.spared.has(record.repo)) continue;
      if (await this.headOf(record.repo)) await this.bringBack(record);
      else if (isFolder(record)) await revertFolder(this.plan, record, this.tally);
      else this.note(record, await revertRecord(this.plan, this.store, record).catch(asConflict));
    }
    if (byJob.size === 0) return;
    for (const record of others.filter(isObject)) if (await this.headOf(record.repo)) await this.bringBack(record);
  }

  /** Objects that a command added stay, since anyone's later commit may hold the same ones. */
  private async bringBack(record: GitRecord): Promise<void> {
    const { before, after } = record;
    const slot = before && (await this.plan.recorded(record.path));
    if (slot && (!slot.entry || sameContent(slot.entry, after))) {
      const entry = isFolder(record) ? before : await this.store.restorable(before);
      if (!entry) {
        this.note(record, 'lost');
        return;
      }
      slot.entry = entry;
    }
    this.tally.undone.add(record);
  }

  /** The records are newest first. */
  private async revertJob(records: GitRecord[]): Promise<void> {
    const oldest = new Map(records.map((record) => [record.path, record]));
    const newest = new Map(records.toReversed().map((record) => [record.path, record]));
    for (const repo of new Set(records.map(({ repo }) => repo))) await this.judge(repo, oldest, newest);

    // Whether a reflog goes back depends on its ref, and whether a branch may go depends on HEAD.
    const rank = (record: GitRecord): number => ['ref', 'reflog'].indexOf(gitPartOf(record) ?? '');
    for (const record of records.toSorted((a, b) => rank(a) - rank(b))) {
      const { path, repo } = record;
      const part = gitPartOf(record);
      if (this.spared.has(repo) || this.stuck.has(path)) continue;
      if (this.movedOn.has(repo) && (part === 'head' || part === 'index' || part === 'checkout')) {
        if (part !== 'checkout') this.tally.leave(record, 'the checkout has moved since');
      } else if (isFolder(record)) await revertFolder(this.plan, record, this.tally);
      else {
        const outcome = await this.revertFile(record, oldest).catch(asConflict);
        // Git overwrites its notes all the time, and nobody misses an earlier one.
        this.note(record, part === 'note' ? 'restored' : outcome);
      }
    }
  }

  private async judge(repo: string, oldest: Map<string, GitRecord>, newest: Map<string, GitRecord>): Promise<void> {
    const hasMoved = async (path: string): Promise<boolean> => {
      if (this.stuck.has(path) || !newest.has(path)) return this.stuck.has(path);
      const { entry } = await this.plan.recorded(path);
      return !sameContent(entry, newest.get(path)?.after) && !sameContent(entry, oldest.get(path)?.before);
    };
    const spare = (reason: string): void => {
      this.spared.add(repo);
      this.tally.leave({ path: repo, repo }, reason);
    };
    const [head, record] = [await this.headOf(repo), oldest.get(`${repo}/HEAD`)];
    const branch = branchIn(await bytesFor(head, this.store));
    if ((await hasMoved(`${repo}/HEAD`)) || (branch && (await hasMoved(`${commonFolderOf(repo)}/${branch}`))))
      this.movedOn.add(repo);

    const wouldAdd = [...oldest.values()].some((other) => other.repo === repo && other.before && !isFolder(other));
    if (!head && !record?.before && wouldAdd) spare('the repository was deleted since');
    if (!head || !record || record.before) return;
    // The command made the repository, and it may go only if that loses nobody's commit.
    let isUsed = this.movedOn.has(repo);
    for (const path of await this.plan.refsOf(repo))
      isUsed ||= !sameContent((await this.plan.recorded(path, repo)).entry, newest.get(path)?.after);
    if (isUsed) spare('the session made this repository, and it has been used since');
  }

  private async revertFile(record: GitRecord, ofJob: Map<string, GitRecord>): Promise<Reverted> {
    const { path, repo, before, after } = record;
    const [part, slot] = [gitPartOf(record), await this.plan.recorded(path)];
    const isAsLeft = sameContent(slot.entry, after) || sameContent(slot.entry, before);
    if (part === 'ref' && !isAsLeft) {
      const old = (await bytesFor(before, this.store))?.toString().slice(0, 12);
      return { reason: `it has moved since${old ? `; before the session's command it was at ${old}` : ''}` };
    }
    if (part === 'ref' && !before && slot.entry && !ofJob.has(`${repo}/logs/HEAD`)) {
      const isCheckedOut = `${repo}/${branchIn(await bytesFor(await this.headOf(repo), this.store))}` === path;
      if (isCheckedOut) return { reason: 'it has been checked out since' };
    }
    const ref = `${repo}/${path.slice(`${repo}/logs/`.length)}`;
    const refStays = this.stuck.has(ref) || (ref === `${repo}/HEAD` && this.movedOn.has(repo));
    const isMerged = part === 'reflog' ? refStays || !isAsLeft : part === 'index' && !isAsLeft;
    if (!isMerged) return revertRecord(this.plan, this.store, record);

    const [now, left, old] = await Promise.all([slot.entry, after, before].map((entry) => bytesFor(entry, this.store)));
    if ((before && !old) || (after && !left)) return 'lost';
    if (!slot.entry || !now) return part === 'reflog' ? 'restored' : { reason: 'it was deleted since' };
    const replace = (bytes: Buffer | undefined): void =>
      void (slot.entry = bytes && entryOf(bytes, { mode: slot.entry?.mode }));
    if (part === 'reflog') {
      const log = revertReflog(now, left, old, refStays);
      replace(log.length > 0 || before ? log : undefined);
      return 'restored';
    }
    const parse = (bytes: Buffer | undefined): Index | undefined => bytes && parseIndex(bytes);
    const [current, leftIndex, oldIndex] = [parse(now), parse(left), parse(old)];
    if (!current || (left && !leftIndex) || (old && !oldIndex)) return { reason: 'it was changed since' };
    const index = revertIndex(current, leftIndex, oldIndex);
    if (!before && index.entries.size === 0) replace(undefined);
    else if (!stageTheSame(index, current)) replace(formatIndex(index));
    return 'restored';
  }

  private note(record: GitRecord, outcome: Reverted): void {
    if (outcome === 'restored' || outcome === 'merged') return void this.tally.undone.add(record);
    this.stuck.add(record.path);
    this.tally.leave(record, outcome === 'lost' ? (record.lost ?? LOST) : outcome.reason);
  }

  private async headOf(repo: string): Promise<Entry | undefined> {
    return (await this.plan.recorded(`${repo}/HEAD`, repo)).entry;
  }
}
