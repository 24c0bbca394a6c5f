import { isUtf8 } from 'node:buffer';
import { readlinkSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { hasRealParent } from '../../edits/transaction/disk.js';
import { withRealFile } from '../../edits/transaction/real-file.js';
import { gitPartOf, unreadId } from '../../edits/undo/undo-log.js';
import type { Contents } from './contents.js';
import type { Node, Share, Tree } from './tree.js';
import { type Difference, stampOf } from './walk.js';

const BLOCK_BYTES = 4096;
const TURN_MS = 10;

type ChangedFile = Difference & { after: Node };

/** Puts changed files in the tree, each with as good a hold on its content as there is room for. */
export class Keeper {
  private pausedAt = performance.now();

  constructor(
    private readonly root: string,
    private readonly tree: Tree,
    private readonly contents: Contents,
    private readonly limits: Record<Share, number>,
    private readonly closing: AbortSignal,
  ) {}

  /** Links the files that there is no room to copy, and returns the others. The smallest get the room. */
  async allot(differences: Difference[], { retry = false }): Promise<ChangedFile[]> {
    const files = differences.filter(
      (file): file is ChangedFile => file.after !== undefined && file.after.kind !== 'folder',
    );
    if (files.length === 0) return [];
    const used = { ...this.tree.copiedBytes };
    for (const { before } of files) if (before && !before.unread) used[before.share] -= before.size;
    const { bavail, bsize } = await statfs(this.contents.folder);
    // The copies must not be what fills the disk.
    let free = (bavail * bsize) / 2;
    const toCopy: ChangedFile[] = [];
    for (const file of files.sort((a, b) => a.after.size - b.after.size)) {
      const { share, size, kind } = file.after;
      const staysUnread = !retry && file.before?.unread === 'linked' && file.before.id === idOfUnread(file.after);
      const fits = used[share] + size <= this.limits[share] && size + BLOCK_BYTES <= free;
      if (kind === 'file' && (staysUnread || !fits)) await this.link(file);
      else {
        [used[share], free] = [used[share] + size, free - size - BLOCK_BYTES];
        toCopy.push(file);
      }
    }
    return toCopy;
  }

  async copy(files: ChangedFile[]): Promise<void> {
    for (const file of files) {
      await this.pause();
      const { after } = file;
      const real = join(this.root, after.path);
      try {
        if (after.kind === 'link') after.id = await this.copyLink(real);
        else
          await withRealFile(real, async (open) => {
            Object.assign(after, stampOf(open.stats));
            after.id = await this.contents.copy(open);
          });
        this.settle(file);
      } catch {
        await this.link(file);
      }
    }
  }

  private async copyLink(real: string): Promise<string> {
    const target = readlinkSync(real, 'buffer');
    if (!isUtf8(target) || !(await hasRealParent(real))) throw new Error('The link could not be made again.');
    return this.contents.write(target);
  }

  private async link(file: ChangedFile): Promise<void> {
    await this.pause();
    const { before, after } = file;
    const real = join(this.root, after.path);
    const isLinked = await withRealFile(real, (open) => {
      Object.assign(after, stampOf(open.stats));
      return this.contents.link(real, open, idOfUnread(after));
    }).catch(() => false);
    // A file that only lost the right to be read still holds what was copied.
    const isAsCopied = !isLinked && before && !before.unread && idOfUnread(before) === idOfUnread(after);
    Object.assign(
      after,
      isAsCopied ? { id: before.id } : { id: idOfUnread(after), unread: isLinked ? 'linked' : 'unkept' },
    );
    this.settle(file);
  }

  private settle({ after }: ChangedFile): void {
    this.contents.hold(after.id);
    this.tree.put(after);
  }

  private async pause(): Promise<void> {
    if (performance.now() - this.pausedAt < TURN_MS) return;
    await nextTurn();
    this.closing.throwIfAborted();
    this.pausedAt = performance.now();
  }
}

function idOfUnread(node: Node): string {
  return unreadId(node, gitPartOf(node) === 'object');
}
