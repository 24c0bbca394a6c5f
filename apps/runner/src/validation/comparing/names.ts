import type { Names } from '@farhand/protocol';

const NAMED = 10;

export function namesOf(all: string[]): Names {
  const distinct = [...new Set(all)];
  return { names: distinct.slice(0, NAMED), count: distinct.length };
}

/** The first few, for a sentence. */
export function listed(all: string[], shown = 3): string {
  return all.slice(0, shown).join('; ') + (all.length > shown ? `; and ${all.length - shown} more` : '');
}
