import { type FSWatcher, closeSync, rmSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { INSIDE } from '../mounts.js';
import { findBeneath, isFolder, openBeneath } from './descriptors.js';
import { run } from './helpers.js';
import { STAND_INS, UNREADABLE } from './messages.js';
import { entriesOf, mountTable } from './mount-table.js';
import type { Namespaces } from './namespaces.js';
import type { View } from './view.js';

const BIND = ['--no-mtab', '--no-canonicalize', '--internal-only', '--bind', '/proc/self/fd/3', '/proc/self/fd/4'];

/**
 * Keeps a view's promises for programs that are already running in it. It covers a file again when the machine has
 * replaced it, and deletes one that must stay absent. Returns the function that stops it.
 */
export function guard(namespaces: Namespaces, view: View): () => void {
  const { mounts, absent } = view.layout;
  const repairs = new Map<string, () => Promise<void> | void>();
  for (const path of absent) repairs.set(path, () => rmSync(path, { force: true }));
  for (const { kind, path, source = UNREADABLE } of mounts) {
    if (kind === 'stand-in' || kind === 'secret')
      repairs.set(path, () => cover(namespaces, view, path, basename(source)));
  }

  let turn = Promise.resolve();
  const watchers: FSWatcher[] = [];
  for (const folder of new Set([...repairs.keys()].map((path) => dirname(path)))) {
    const notice = (_: string, name: string | null): void => {
      const repair = repairs.get(join(folder, name ?? ''));
      if (repair) turn = turn.then(repair).catch(() => undefined);
    };
    try {
      watchers.push(watch(folder, notice).on('error', () => undefined));
    } catch {
      // The folder exists only in the view, or the machine allows no more watches.
    }
  }
  return () => watchers.forEach((watcher) => watcher.close());
}

async function cover(namespaces: Namespaces, view: View, path: string, standIn: string): Promise<void> {
  if (entriesOf(mountTable(view.holder.pid)).some(({ point }) => point === path)) return;
  const descriptors = [openBeneath(view.root, join(INSIDE, STAND_INS, standIn))];
  try {
    const target = findBeneath(view.root, path);
    if (target === undefined) return;
    descriptors.push(target);
    if (!isFolder(target))
      await run([...namespaces.enterAll(view.holder), namespaces.tools.mount, ...BIND], descriptors);
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
}
