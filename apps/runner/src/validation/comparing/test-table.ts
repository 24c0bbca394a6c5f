import type { RunResult } from './run.js';

/** All the tests of one run that have the same name in the same file. */
export interface Tally {
  name: string;
  path?: string;
  passed: number;
  skipped: number;
  /** One for each that failed. */
  signatures: string[];
}

export type TestTable = Map<string, Tally>;
export type Renames = ReadonlyMap<string, string>;
type RunError = RunResult['errors'][number];

/** A run's tests, under the paths that their files have now. */
export function tableOf({ tests }: RunResult, renames: Renames): TestTable {
  const table: TestTable = new Map();
  for (const { name, path: given, outcome, signature = '' } of tests) {
    const path = given && (renames.get(given) ?? given);
    const key = keyOf({ name, path });
    const tally = table.get(key) ?? { name, path, passed: 0, skipped: 0, signatures: [] };
    if (outcome === 'failed') tally.signatures.push(signature);
    else tally[outcome]++;
    table.set(key, tally);
  }
  return table;
}

export function keyOf({ name, path = '' }: Pick<Tally, 'name' | 'path'>): string {
  return `${path}\0${name}`;
}

/** The errors of one run that another does not have, or has fewer of. Lines move, so they do not count. */
export function errorsBeyond(run: RunResult, other: RunResult, renames: Renames): RunError[] {
  return without(run.errors, other.errors, ({ path = '', signature }) => `${renames.get(path) ?? path}\0${signature}`);
}

/** Takes one item away for each of `others` that has its key. */
export function without<Item>(items: Item[], others: Item[], identify: (item: Item) => string): Item[] {
  const left = new Map<string, number>();
  for (const other of others) left.set(identify(other), (left.get(identify(other)) ?? 0) + 1);
  return items.filter((item) => {
    const count = left.get(identify(item)) ?? 0;
    left.set(identify(item), count - 1);
    return count <= 0;
  });
}

export function describeTest({ name, path }: Pick<Tally, 'name' | 'path'>): string {
  return path && !name.includes(path) ? `${name} (${path})` : name;
}

export function describeError({ path, line, message }: RunError): string {
  return path ? `${path}${line ? `:${line}` : ''}: ${message}` : message;
}
