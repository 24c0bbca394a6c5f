import { type CheckId, LruCache } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { posix } from 'node:path';
import { TextDecoder } from 'node:util';
import { isCode } from '../../files/file-kinds.js';
import { ABSENT, listChanges } from '../../git/changes.js';
import { isFileMode } from '../../git/modes.js';
import { shown } from '../../git/raw-path.js';
import type { Project } from '../../projects/project.js';
import type { ObjectStore, TreeEntry } from '../../snapshots/object-store.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { type Needs, findNeeds } from '../needs.js';
import { SnapshotSource, type Source } from '../source.js';
import { findIgnoredImports } from './ignored-imports.js';
import { codeIn, withTestsOf } from './inline-tests.js';
import { IN_CODE, findMentions } from './mentions.js';
import { type ChangedText, type Role, assignRoles } from './roles.js';

const MAX_TEXT_BYTES = 2 * 1024 * 1024;
const MAX_READ_BYTES = 64 * 1024 * 1024;
const IN_MANIFESTS = ['*package.json', '*.lock', '*-lock.json', '*-lock.yaml'];

export interface Changed extends ChangedText {
  role: Role;
  was: TreeEntry;
  is: TreeEntry;
}

/** What follows from the difference between a session's base and one later version of the source. */
export interface Scope extends Needs {
  base: string;
  present: string;
  changes: Changed[];
  /** From a file's old path to its new one. */
  renames: Map<string, string>;
  /** The present code with the opening tests, and then also with the files that may be their fixtures. */
  withOpeningTests: string[];
  /** The opening code with the present tests. */
  withOpeningCode: string;
}

@Injectable()
export class Scopes {
  private readonly scopes = new LruCache<Scope>(4);
  private readonly sources = new LruCache<Source>(8);

  constructor(private readonly store: SnapshotStore) {}

  async of(project: Project, base: string, present: string, ran: CheckId[]): Promise<Scope> {
    const key = JSON.stringify([project.stateDir, base, present]);
    const known = this.scopes.get(key);
    const snapshots = this.store.of(project);
    const changes = known?.changes ?? (await readChanges(project, snapshots.objects, base, present));
    const roles = new Map(changes.map(({ path, role }) => [path, role]));
    const needs = await findNeeds(this.sourceOf(project, base), this.sourceOf(project, present), roles, ran);
    if (known) return { ...known, ...needs };

    const mix = (tests: 'was' | 'is', ...kinds: Role[]): Promise<string> =>
      snapshots.mix(tests === 'was' ? present : base, () => testsOf(changes, tests, kinds, snapshots.objects));
    const withOpeningTests = [await mix('was', 'test'), await mix('was', 'test', 'fixture')];
    return this.scopes.set(key, {
      ...{ ...needs, base, present, changes },
      renames: await renamesAmong(changes, snapshots.objects, base, present),
      withOpeningTests: [...new Set(withOpeningTests)].filter((tree) => tree !== present),
      withOpeningCode: await mix('is', 'test'),
    });
  }

  sourceOf(project: Project, tree: string): Source {
    const key = `${project.stateDir} ${tree}`;
    return this.sources.get(key) ?? this.sources.set(key, new SnapshotSource(this.store, project, tree));
  }

  /** What the changes have begun to load from outside the source, and a clean checkout would therefore lack. */
  async ignoredImports(project: Project, { base, present, changes }: Scope): Promise<string[]> {
    const { objects } = this.store.of(project);
    const paths = new Set(await this.sourceOf(project, present).pathsUnder('.'));
    const found = findIgnoredImports(project.root, changes, (path) => paths.has(path) || project.secrets.hides(path));
    const packageOf = (path: string): string | undefined =>
      /(?:^|\/)node_modules\/((?:@[^/]+\/)?[^/]+)$/.exec(path)?.[1];
    const wordFor = (path: string): string =>
      packageOf(path) ?? posix.join(posix.basename(posix.dirname(path)), posix.parse(path).name);
    const [used, declared] = await Promise.all([
      findMentions(objects, base, found.map(wordFor), IN_CODE),
      findMentions(
        objects,
        present,
        found.flatMap((path) => packageOf(path) ?? []),
        IN_MANIFESTS,
      ),
    ]);
    return found.filter((path) => !(packageOf(path) ? declared : used).get(wordFor(path))?.length);
  }
}

async function readChanges(project: Project, objects: ObjectStore, base: string, present: string): Promise<Changed[]> {
  const all = (await objects.differences(base, present)).map(({ before, after }) => ({
    path: shown(after.path),
    was: before,
    is: after,
  }));
  const visible = all.filter(({ path }) => !project.secrets.hides(path));
  const code = visible.filter(({ path }) => isCode(path)).flatMap(({ was, is }) => [was, is]);
  const sizes = await objects.sizes(code.filter(({ mode }) => isFileMode(mode)).map(({ id }) => id));
  let room = MAX_READ_BYTES;
  const blobs = await objects.read(
    [...sizes].flatMap(([id, size]) => (size <= MAX_TEXT_BYTES && (room -= size) >= 0 ? id : [])),
  );
  const textOf = ({ mode, id }: TreeEntry): string | undefined =>
    mode === ABSENT ? undefined : new TextDecoder().decode(blobs.get(id));
  const changes = visible.map((change) => ({ ...change, before: textOf(change.was), after: textOf(change.is) }));
  const roles = await assignRoles(changes, (words) => findMentions(objects, base, words, IN_CODE));
  return changes.map((change) => ({ ...change, role: roles.get(change.path) ?? 'code' }));
}

/** The entries that put one version's tests into the other version. */
async function testsOf(
  changes: Changed[],
  version: 'was' | 'is',
  kinds: Role[],
  objects: ObjectStore,
): Promise<TreeEntry[]> {
  const entries = changes.filter(({ role }) => kinds.includes(role)).map((change) => change[version]);
  for (const { path, role, before, after, was, is } of changes) {
    const [code, tests, entry] = version === 'was' ? [after, before, is] : [before, after, was];
    if (role !== 'mixed' || code === undefined) continue;
    const words = (text = ''): string => codeIn(path, text).replace(/\s+/g, ' ').trim();
    if (tests !== undefined && words(code) === words(tests)) entries.push(version === 'was' ? was : is);
    else entries.push({ ...entry, id: await objects.write(withTestsOf(path, code, tests ?? '')) });
  }
  return entries;
}

async function renamesAmong(
  changes: Changed[],
  objects: ObjectStore,
  base: string,
  present: string,
): Promise<Map<string, string>> {
  if (!changes.some(({ after }) => after === undefined)) return new Map();
  const files = (await listChanges(objects.since(base, present))).map(({ file }) => file);
  return new Map(files.flatMap(({ from, path }) => (from === undefined ? [] : [[from, path]])));
}
