import { readFile } from 'node:fs/promises';
import { basename, posix } from 'node:path';
import type { StepContext } from './format.js';

/** A name in a Make rule, where a backslash keeps a space. */
const NAME = /(?:\\ |[^\s:\\])+/g;

/**
 * Notes the changed `sources` that the compiler never read, by the dependency files that it wrote. With none of those
 * nothing is known.
 */
export async function noteUnbuilt({ step, found }: StepContext, sources: RegExp, depFiles: string[]): Promise<void> {
  let unread = (step.measure ?? []).filter((path) => sources.test(path));
  let isKnown = false;
  for (const file of depFiles) {
    if (unread.length === 0) return;
    const rules = await readFile(file, 'utf8').catch(() => '');
    isKnown ||= rules !== '';
    const names = (rules.match(NAME) ?? []).map((name) => name.replaceAll('\\ ', ' '));
    unread = unread.filter((path) => !names.some((name) => name.endsWith(basename(path)) && isSame(name, path)));
  }
  if (isKnown) found.unbuilt(unread);
}

/** The compiler's names are absolute, or start from a folder of its own choosing. */
function isSame(name: string, path: string): boolean {
  const [named, own] = [posix.join('/', name), `/${path}`];
  return named.endsWith(own) || own.endsWith(named);
}
