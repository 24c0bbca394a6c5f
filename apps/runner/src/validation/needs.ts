import { type CheckId, DomainError, checkLabel, isAction } from '@farhand/protocol';
import { posix } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { reachedBy } from './adapters/reached-by.js';
import { CHECKS_FILE, commandLine, parseChecksFile, readChecksFile } from './checks-file.js';
import type { Role } from './comparing/roles.js';
import { type Version, coveringChecks, matcher } from './covering-checks.js';
import { needsNoCheck } from '../files/file-kinds.js';
import { ADAPTERS, Packages } from './packages.js';
import type { Source } from './source.js';
import { isTestPath } from '../files/test-paths.js';

export interface Need {
  check: CheckId;
  /** Nobody asked for it, so it is needed only as far as it worked before. */
  isImplied: boolean;
  /** Its package depends on one that changed. */
  isDependent?: boolean;
  /** The changed files that it covers itself. */
  paths: string[];
}

export interface Needs {
  needed: Need[];
  /** The scripts, files and settings that make a needed or finished check run something else, each with both versions. */
  changed: Map<string, unknown>;
  /** Finished checks whose package or declaration no longer exists. */
  gone: CheckId[];
  uncovered: string[];
  doubt?: string;
}

/** Which checks the changes between two versions of the source call for, and whether those are still the same checks. */
export async function findNeeds(
  opening: Source,
  current: Source,
  changes: Map<string, Role>,
  ran: CheckId[],
): Promise<Needs> {
  const [before, after] = await Promise.all([readVersion(opening), readVersion(current)]);
  const ignored = matcher([...before.file.ignore, `/${CHECKS_FILE}`]);
  const checksFor = coveringChecks(before, after);
  const wanted = new Map<string, Need>();
  const needs: Needs = { needed: [], gone: [], changed: new Map(), uncovered: [] };
  for (const [index, [path, role]] of [...changes].entries()) {
    if (index % 1000 === 999) await breathe();
    if (ignored(path)) continue;
    const covers = await checksFor(path, role);
    if (covers.every(({ isImplied }) => isImplied) && !needsNoCheck(path)) needs.uncovered.push(path);
    for (const { check, isImplied, isDependent } of covers) {
      const need = wanted.get(checkLabel(check)) ?? { check, isImplied, paths: [] };
      need.isImplied &&= isImplied;
      if (isDependent) need.isDependent = true;
      else if (need.paths.at(-1) !== path) need.paths.push(path);
      wanted.set(checkLabel(check), need);
    }
  }

  if (changes.size > 0) needs.doubt = after.fault ?? (await faultAmong(after, [...changes.keys()]));
  if (!isDeepStrictEqual(before.file, after.file) || before.fault !== after.fault)
    needs.changed.set(CHECKS_FILE, await current.text(CHECKS_FILE));
  const checks = [...[...wanted.values()].map(({ check }) => check), ...ran];
  for (const [label, check] of new Map(checks.map((one) => [checkLabel(one), one]))) {
    const need = wanted.get(label);
    const [was, is] = await Promise.all([definitionOf(check, before), definitionOf(check, after)]);
    if (is && need) needs.needed.push(need);
    if (!is && (was ?? !(await couldRun(check, after)))) needs.gone.push(check);
    if (was && is) for (const name of differences(check, was, is)) needs.changed.set(name, [was[name], is[name]]);
    else if (was) needs.changed.set(`${label}, which is gone`, was);
    else if (need && !need.isImplied) needs.changed.set(`${label}, which is new`, is);
  }
  return needs;
}

/** A manifest that cannot be read seems to have no checks, and it is better to say why. */
async function faultAmong({ source, packages }: Version, paths: string[]): Promise<string | undefined> {
  for (const dir of new Set(paths.map((path) => posix.dirname(path)))) {
    const owners = (await packages.around(dir)).flat().filter((one) => !isTestPath(`${one.dir}/file`));
    for (const { adapter, dir: folder } of owners) {
      const faults = await Promise.all(adapter.manifests.map((name) => source.fault(folder, name)));
      if (faults.some(Boolean)) return `${faults.find(Boolean) ?? ''} Correct that line.`;
    }
  }
  return undefined;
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

function differences({ adapter }: CheckId, was: Record<string, unknown>, is: Record<string, unknown>): string[] {
  const isHarmless = (name: string): boolean =>
    !(name in was) && Boolean(adapter && ADAPTERS[adapter].additive?.test(name));
  return Object.keys({ ...was, ...is }).filter((name) => !isDeepStrictEqual(was[name], is[name]) && !isHarmless(name));
}
