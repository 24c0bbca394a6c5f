import { createHash } from 'node:crypto';
import { type RawPath, onDisk } from '../git/raw-path.js';
import { inTurns } from '../pacing/turns.js';
import type { ObjectStore } from './object-store.js';
import { CLOCK_TICK_MS, lstat } from './survey.js';

/** Shows later whether a snapshot's files were written, even with the same bytes. No program can set a change time. */
export interface Stillness {
  since: number;
  digest: string;
}

export async function observeStillness(objects: ObjectStore, tree: string): Promise<Stillness> {
  return { since: Date.now(), digest: await digestOf(objects.root, await objects.paths(tree)) };
}

export async function hasStayedStill(
  objects: ObjectStore,
  tree: string,
  { since, digest }: Stillness,
): Promise<boolean> {
  const paths = await objects.paths(tree);
  // A new entry sets both of a folder's times, and tests make many. A move sets only one.
  const wasMoved = (folder: RawPath): boolean => {
    const { ctimeMs = Infinity, mtimeMs = 0 } = lstat(onDisk(objects.root, folder)) ?? {};
    return ctimeMs > since && ctimeMs !== mtimeMs;
  };
  return digest === (await digestOf(objects.root, paths)) && !foldersOf(paths).some(wasMoved);
}

/** Whether none of a snapshot's files was written, made or deleted from this time on. */
export async function isOlderThan(objects: ObjectStore, tree: string, time: number): Promise<boolean> {
  const paths = await objects.paths(tree);
  let latest = 0;
  await inTurns(['.', ...foldersOf(paths), ...paths], (path) => {
    latest = Math.max(latest, lstat(onDisk(objects.root, path))?.ctimeMs ?? Infinity);
  });
  return latest < time - CLOCK_TICK_MS;
}

async function digestOf(root: string, paths: readonly RawPath[]): Promise<string> {
  const hash = createHash('sha256');
  await inTurns(paths, (path) => {
    const { ino = 0, ctimeMs = 0 } = lstat(onDisk(root, path)) ?? {};
    hash.update(`${ino} ${ctimeMs}\n`);
  });
  return hash.digest('base64url');
}

function foldersOf(paths: readonly RawPath[]): RawPath[] {
  const folders = new Set<RawPath>();
  // The loop also visits the folders that it adds.
  const addParent = (path: RawPath): unknown => path.includes('/') && folders.add(path.slice(0, path.lastIndexOf('/')));
  paths.forEach(addParent);
  folders.forEach(addParent);
  return [...folders];
}
