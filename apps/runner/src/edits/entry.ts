import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { stampOf, withFile } from '../files/open-file.js';
import { MAX_TEXT_BYTES, tooLargeToEdit } from './text/edit-text.js';
import { attributesOf, sha256Of, statEntry } from './transaction/disk.js';
import type { Content } from './transaction/steps.js';

/** A file or a link. A link's bytes are its target. */
export interface Entry {
  link?: boolean;
  sha256: string;
  /** Absent where they are too many to hold, or were not needed. */
  bytes?: Buffer;
  /** Where the bytes are if they are not held, by absolute path. */
  file?: { path: string; size: number };
  /** Absent for a file yet to be made, which gets what the umask allows. */
  mode?: number;
  executable?: boolean;
}

/** What a path held when it was first looked at. */
export interface Original {
  entry?: Entry;
  isFolder?: boolean;
  stamp?: string;
  hardLinks?: HardLinks;
}

/** Of a file with more than one name. */
export interface HardLinks {
  inode: string;
  count: number;
}

export function entryOf(bytes: Buffer, like: Omit<Entry, 'sha256'> = {}): Entry {
  return { ...like, bytes, file: undefined, sha256: createHash('sha256').update(bytes).digest('hex') };
}

export function bytesOf({ bytes }: Entry, path: string): Buffer {
  if (!bytes) throw tooLargeToEdit(path);
  return bytes;
}

export function sizeOf(entry: Entry | undefined): number {
  return entry?.bytes?.length ?? entry?.file?.size ?? 0;
}

export function contentOf(entry: Entry, path: string): Content {
  const { bytes, file } = entry;
  return !bytes && file ? () => createReadStream(file.path) : bytesOf(entry, path);
}

export function sameContent(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.sha256 === b?.sha256 && !a?.link === !b?.link;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return sameContent(a, b) && a?.mode === b?.mode;
}

export async function loadOriginal(real: string, path: string): Promise<Original> {
  const seen = await statEntry(real);
  if (!seen || seen.isDirectory()) return { isFolder: seen !== undefined };
  if (seen.isSymbolicLink()) {
    return { entry: entryOf(await readlink(real, 'buffer'), { link: true }), stamp: stampOf(seen) };
  }
  return withFile(real, path, async (file) => {
    const { stats } = file;
    const { mode } = attributesOf(stats);
    const fits = stats.size <= MAX_TEXT_BYTES;
    return {
      entry: fits
        ? entryOf(await file.readAll(), { mode })
        : { mode, sha256: await sha256Of(real), file: { path: real, size: Number(stats.size) } },
      stamp: stampOf(stats),
      ...(stats.nlink > 1n && { hardLinks: { inode: `${stats.dev}:${stats.ino}`, count: Number(stats.nlink) } }),
    };
  });
}
