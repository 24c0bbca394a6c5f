import { statSync } from 'node:fs';
import { constants, copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../files/file-errors.js';
import { link, readdir, rename, stat, unlink, writeFile } from '../../files/quick-fs.js';
import { inBatches } from '../../pacing/batches.js';
import { withRealFile } from '../transaction/real-file.js';
import type { Place } from './log-state.js';
import { type KeptEntry, unreadId } from './undo-log.js';

const PART = '.part';

/** The contents of one session's undo log that have files of their own, each named by its hash. */
export class KeptContents {
  readonly dir: string;

  constructor(sessionFolder: string) {
    this.dir = join(sessionFolder, 'contents');
  }

  pathOf(name: string): string {
    return join(this.dir, name);
  }

  async places(): Promise<Map<string, Place>> {
    const names = (await readdir(this.dir).catch(ifMissing)) ?? [];
    // A reader holds no lock, so a sweep may take a file from under it.
    const places = await inBatches(names, async (name): Promise<[string, Place][]> => {
      const stats = await stat(this.pathOf(name)).catch(ifMissing);
      return stats ? [[name, { size: Number(stats.size) }]] : [];
    });
    return new Map(places.flat());
  }

  /** Returns the path if it has yet to be flushed. */
  async keep({ sha256, bytes, file, place, unread }: KeptEntry): Promise<string[]> {
    const path = this.pathOf(sha256);
    // A log may name a content that it does not keep, and would take a copy that a kill cut short for the whole of it.
    const make = async (fill: (part: string) => Promise<unknown>): Promise<void> => {
      // A leftover may be read-only, since a copy has the mode of its source.
      await unlink(path + PART).catch(ifMissing);
      await fill(path + PART);
      await rename(path + PART, path);
    };
    const copy = (source: string): Promise<void> => make((part) => copyFile(source, part, constants.COPYFILE_FICLONE));
    if (!file || bytes) await make((part) => writeFile(part, bytes ?? ''));
    else if (place === 'runner' || unread) {
      await unlink(path).catch(ifMissing);
      await link(file.path, path).catch(() => (unread ? undefined : copy(file.path)));
      return [];
    } else await (place === 'project' ? withRealFile(file.path, ({ source }) => copy(source)) : copy(file.path));
    return [path];
  }

  /** Drops every file that a committed log does not need, such as what a crash left. */
  async sweep(needed: ReadonlyMap<string, Place>): Promise<void> {
    const names = await readdir(this.dir).catch(() => []);
    await this.drop(names.filter((name) => !needed.has(name) || needed.get(name)?.at !== undefined));
  }

  /** It never fails: the next sweep gets what it left. */
  async drop(names: string[]): Promise<void> {
    await inBatches(names, (name) => unlink(this.pathOf(name)).catch(() => undefined));
  }
}

/** Whether a second name of a file still holds what it did when it was made. */
export function isAsLinked(path: string, id: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats !== undefined && [true, false].some((isObject) => unreadId(stats, isObject) === id);
}
