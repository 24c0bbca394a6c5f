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
    const key = `${path ?? ''}\0${name}`;
    const tally = table.get(key) ?? { name, path, passed: 0, skipped: 0, signatures: [] };
    if (outcome === 'failed') tally.signatures.push(signature);
    else tally[outcome]++;
    table.set(key, tally);
  }
  return table;
}

/** The errors of one run that another does not have, or has fewer of. Lines move, so they do not count. */
export function errorsBeyond(run: RunResult, other: RunResult, renames: Renames): RunError[] {
  const keyOf = ({ path = '', signature }: RunError): string => `${renames.get(path) ?? path}\0${signature}`;
  return without(run.errors, other.errors, keyOf);
}

/** Takes one item away for each of `others` that has its key. */
export function without<Item>(items: Item[], others: Item[], keyOf: (item: Item) => string): Item[] {
  const left = new Map<string, number>();
  for (const other of others) left.set(keyOf(other), (left.get(keyOf(other)) ?? 0) + 1);
  return items.filter((item) => {
    const count = left.get(keyOf(item)) ?? 0;
    left.set(keyOf(item), count - 1);
    return count <= 0;
  });
}

export function describeTest({ name, path }: Pick<Tally, 'name' | 'path'>): string {
  return path && path !== '.' && !name.includes(path) ? `${name} (${path})` : name;
}

export function describeError({ path, line, message }: RunError): string {
  return path ? `${path}${line ? `:${line}` : ''}: ${message}` : message;
}
