import { type CheckId, type CheckNeeds, DomainError, checkLabel, isAction } from '@farhand/protocol';
import ignore from 'ignore';
import { posix } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { reachedBy } from './adapters/reached-by.js';
import { CHECKS_FILE, type ChecksFile, commandLine, parseChecksFile, readChecksFile } from './checks-file.js';
import { ADAPTERS, Packages } from './packages.js';
import type { Source } from './source.js';

const LISTED_PATHS = 5;
const SHARED_NAMES = new Set(Object.values(ADAPTERS).flatMap(({ shared }) => shared));

interface Version {
  source: Source;
  packages: Packages;
  file: ChecksFile;
  /** Why `file` holds only the defaults. */
  fault?: string;
}

/** Which checks the changes between two versions of the source call for, and whether those are still the same checks. */
export async function findNeeds(
  opening: Source,
  current: Source,
  paths: string[],
  ran: CheckId[],
): Promise<CheckNeeds> {
  const [before, after] = await Promise.all([readVersion(opening), readVersion(current)]);
  const ignored = matcher([...before.file.ignore, `/${CHECKS_FILE}`]);
  const checksFor = coverage(before, after);
  const wanted = new Map<string, CheckId>();
  const uncovered: string[] = [];
  for (const [index, path] of paths.entries()) {
    if (index % 1000 === 999) await breathe();
    if (ignored(path)) continue;
    const checks = await checksFor(path);
    if (checks.length === 0) uncovered.push(path);
    for (const check of checks) wanted.set(checkLabel(check), check);
  }

  const needs: CheckNeeds = {
    needed: [],
    gone: [],
    changed: isDeepStrictEqual(before.file, after.file) && before.fault === after.fault ? [] : [CHECKS_FILE],
    uncovered: { paths: uncovered.slice(0, LISTED_PATHS), count: uncovered.length },
    doubt: paths.length > 0 ? after.fault : undefined,
  };
  for (const [label, check] of new Map([...wanted, ...ran.map((check) => [checkLabel(check), check] as const)])) {
    const [was, is] = await Promise.all([definitionOf(check, before), definitionOf(check, after)]);
    if (is && wanted.has(label)) needs.needed.push(check);
    if (!is && (was ?? !(await couldRun(check, after)))) needs.gone.push(check);
    if (was && is) needs.changed.push(...differences(was, is));
    else if (was) needs.changed.push(`${label}, which is gone`);
    else if (wanted.has(label)) needs.changed.push(`${label}, which is new`);
  }
  return { ...needs, changed: [...new Set(needs.changed)] };
}

async function readVersion(source: Source): Promise<Version> {
  const packages = new Packages(source);
  try {
    return { source, packages, file: await readChecksFile(source) };
  } catch (error) {
    if (!(error instanceof DomainError) || error.kind !== 'invalid_checks_file') throw error;
    return { source, packages, file: parseChecksFile(''), fault: error.explanation };
  }
}

/**
 * The required checks that cover a path. The opening source says which are required. Packages are looked for in both
 * versions, since a new manifest can take files away from the package that held them.
 */
function coverage(before: Version, after: Version): (path: string) => Promise<CheckId[]> {
  const { required, checks } = before.file;
  const actions = required.filter(isAction).filter((action) => !checks.has(action));
  const declared = [...checks]
    .filter(([name]) => required.includes(name))
    .map(([name, { paths = ['*'] }]) => ({ check: { action: name, dir: '.' }, covers: matcher(paths) }));

  const ofPackages = async (path: string): Promise<CheckId[]> => {
    const found: CheckId[] = [];
    for (const action of actions) {
      for (const { packages } of [before, after]) {
        const covering = await packages.covering(path, action);
        found.push(...covering.map(({ adapter, dir }) => ({ action, adapter: adapter.name, dir })));
      }
    }
    return found;
  };
  const known = new Map<string, CheckId[]>();
  return async (path) => {
    const { dir, base, ext } = posix.parse(path);
    const likeness = `${dir}/${SHARED_NAMES.has(base) ? base : ext}`;
    const found = known.get(likeness) ?? (await ofPackages(path));
    known.set(likeness, found);
    return [...found, ...declared.filter(({ covers }) => covers(path)).map(({ check }) => check)];
  };
}

/** All that decides what a check runs, or `undefined` if this version has no such check. */
async function definitionOf(
  { action, adapter, dir }: CheckId,
  { source, packages, file }: Version,
): Promise<Record<string, unknown> | undefined> {
  if (adapter) {
    const exists = isAction(action) && (await ADAPTERS[adapter].has({ source, dir }, action));
    return exists ? ADAPTERS[adapter].definition({ source, dir }, action) : undefined;
  }
  const declared = file.checks.get(action);
  if (!declared) return undefined;
  const cwd = posix.join(declared.cwd, '.').replace(/\/$/, '');
  const reached = await reachedBy({ source, dir: cwd }, commandLine(declared));
  const runsTests = /jest|vitest|mocha|pytest|cargo test/.test(
    [commandLine(declared), ...Object.values(reached)].join(),
  );
  const runners = runsTests ? await packages.at(cwd) : [];
  const settings = await Promise.all(runners.map((one) => one.adapter.definition(one, 'test')));
  return Object.fromEntries([reached, ...settings].flatMap((part) => Object.entries(part)));
}

/** An adapter runs its tool in any package, even one that is not set up for it. */
async function couldRun({ adapter, dir }: CheckId, { packages }: Version): Promise<boolean> {
  const present = [...(await packages.at(dir)), ...(await packages.bare())];
  return present.some((one) => one.adapter.name === adapter && one.dir === dir);
}

function differences(was: Record<string, unknown>, is: Record<string, unknown>): string[] {
  return Object.keys({ ...was, ...is }).filter((name) => !isDeepStrictEqual(was[name], is[name]));
}

function matcher(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.map((text) => text.normalize()));
  return (path) => rules.ignores(path.normalize());
}
