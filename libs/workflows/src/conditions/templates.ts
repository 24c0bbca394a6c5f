import { DomainError, clip } from '@farhand/protocol';
import { type Bag, lookUp } from './expression.js';

/** Twice what all of a run's variables may hold. Only a text that repeats a large one can pass it. */
const MAX_FILLED_LENGTH = 2 * 1024 * 1024;

export const PLACEHOLDER = /\{([A-Za-z_][\w.]*)\}/g;

/** The paths that a text reads, as in `Fix {issue.title}`. */
export function placeholdersOf(value: unknown): string[] {
  return typeof value === 'string' ? [...value.matchAll(PLACEHOLDER)].map(([, path = '']) => path) : [];
}

/** A placeholder that the bag cannot fill stays as it is. */
export function fillText(text: string, bag: Bag): string {
  let room = MAX_FILLED_LENGTH;
  return text.replace(PLACEHOLDER, (placeholder, path: string) => {
    const value = lookUp(bag, path);
    const filled = value === undefined ? placeholder : typeof value === 'string' ? value : JSON.stringify(value);
    if ((room -= filled.length) >= 0) return filled;
    const cause = `With ${clip(placeholder, 80)} filled in, a text is over ${MAX_FILLED_LENGTH} characters.`;
    throw new DomainError('too_large', cause, 'Keep large values in files, and their paths in variables.');
  });
}

/** A text that is one placeholder takes the variable's own type. `undefined`: the bag lacks something that it reads. */
export function fillValue(value: unknown, bag: Bag): unknown {
  const paths = placeholdersOf(value);
  if (typeof value !== 'string' || paths[0] === undefined) return value;
  if (paths.some((path) => lookUp(bag, path) === undefined)) return undefined;
  return value === `{${paths[0]}}` ? lookUp(bag, paths[0]) : fillText(value, bag);
}
