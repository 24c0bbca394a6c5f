import { Injectable } from '@nestjs/common';
import { readFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { UndoStore } from '../../edits/undo/undo-store.js';
import { isCacheByName } from '../../git/ignored-data.js';
import { type RawPath, onDisk, raw, shown } from '../../git/raw-path.js';
import { JobQueue } from '../../jobs/job-queue.js';
import { serversIn } from '../../jobs/servers.js';
import type { Project } from '../../projects/project.js';
import { compareInstallations } from '../../snapshots/installations.js';
import { SnapshotStore } from '../../snapshots/snapshot-store.js';
import { lstat } from '../../snapshots/survey.js';
import { isCode } from '../../files/file-kinds.js';
import { findAltered } from './edited-dependencies.js';
import { type Touched, changedAt, surveyIgnored } from './ignored-files.js';
import type { Circumstances } from './run.js';
import { type Scope, Scopes } from './scope.js';

const NAMED = 5;
const REMEMBERED_CHECKS = 200;
/** More than a program takes between writing a file and moving it into place. */
const BACKDATED_MS = 1000;
const NEVER_LOADED = /\.(log|pid|tmp|swp)$|(^|\/)(coverage|htmlcov|\.idea|\.vscode)\//;
/** No build makes these, and tests may need the ones that were there. */
const RECORDS = /\.(log|db|sqlite3?|csv|jsonl|txt)$/;
const LOADABLE = /\.([cm]?[jt]s|json|py|pth|go)$|\/\.?bin\/[^/]+$/;
const DECLARES_DEPENDENCIES =
  /(^|\/)(package\.json|pyproject\.toml|requirements[^/]*\.txt|[^/]*[.-]lock(\.json|\.yaml)?)$/;
/** With these, npm runs something other than the script, or runs it differently. */
const BENDS_SCRIPTS = /^\s*(script-shell|node-options)\s*=/m;

export interface Surveyed {
  around: Circumstances;
  /** What a bare view leaves out. */
  hidden: RawPath[];
}

/** Finds what a session has done to the project outside its source, which no fingerprint shows. */
@Injectable()
export class Surroundings {
  /** By project, when checks ran in the folder with nothing beside them. */
  private readonly checkTimes = new Map<string, [number, number][]>();

  constructor(
    private readonly store: SnapshotStore,
    private readonly scopes: Scopes,
    private readonly queue: JobQueue,
  ) {}

  /** What a check writes by itself, it would also write in a clean checkout. */
  noteCheck({ stateDir }: Project, from: number, to: number): void {
    this.checkTimes.set(
      stateDir,
      [...(this.checkTimes.get(stateDir) ?? []), [from, to] as [number, number]].slice(-REMEMBERED_CHECKS),
    );
  }

  /** `folder` is the source that the folder holds, which is not the scope's if that is a candidate for a commit. */
  async survey(
    project: Project,
    scope: Scope,
    sessionId: string,
    openedAt: number,
    folder = scope.present,
  ): Promise<Surveyed> {
    const { root, secrets } = project;
    const source = new Set(await this.store.of(project).objects.paths(folder));
    const [ignored, imported, serving] = await Promise.all([
      surveyIgnored(root, source, openedAt),
      this.scopes.ignoredImports(project, scope),
      this.isServing(project, sessionId, openedAt),
    ]);
    const times = this.checkTimes.get(project.stateDir) ?? [];
    const isByHand = ({ at }: Touched): boolean => !times.some(([from, to]) => at >= from && at <= to);
    const written = ignored.written.filter(({ path }) => !secrets.hides(shown(path)));
    const suspects = written
      .filter(
        (file) =>
          isByHand(file) && !file.inCache && !NEVER_LOADED.test(file.path) && isCacheByName(file.path) !== 'always',
      )
      .map(({ path }) => shown(path))
      .sort((a, b) => Number(isCode(b)) - Number(isCode(a)));
    const patches = [...source]
      .filter((path) => /(^|\/)patches\/[^/]+\.patch$/.test(path))
      .map((path) => posix.basename(path));
    const timeOf = (path: RawPath): number => changedAt(lstat(onDisk(root, path)));
    const installed = ignored.installed.filter(isByHand);
    const altered = findAltered(installed, openedAt, timeOf, patches);
    const edited = [...altered.filter((path) => LOADABLE.test(path)), ...(await bentSettings(root, ignored.written))];
    const isOldData = ({ path }: Touched): boolean =>
      RECORDS.test(path) && (lstat(onDisk(root, path))?.birthtimeMs ?? Infinity) < openedAt;
    const isBackdated = ({ is }: Scope['changes'][number]): boolean => {
      const { ctimeMs = 0, mtimeMs = 0 } = lstat(onDisk(root, is.path)) ?? {};
      return mtimeMs < ctimeMs - BACKDATED_MS;
    };
    const { installations = [] } = (await this.store.of(project).trails.get(sessionId)) ?? {};
    const { differ, lack } = await compareInstallations(root, installations);
    const isRedeclared = installed.length > 0 && scope.changes.some(({ path }) => DECLARES_DEPENDENCIES.test(path));
    const isBuiltFromOther = folder !== scope.present && written.some(({ path }) => !NEVER_LOADED.test(path));
    return {
      hidden: [...written.filter((file) => !isOldData(file)).map(({ path }) => path), ...imported.map(raw)],
      around: {
        installedAt: ignored.installedAt,
        reinstalled: differ || isRedeclared || altered.length + edited.length > 0,
        thinned: lack || (await hasDeletedData(project, sessionId, scope)),
        edited: edited.slice(0, NAMED).map(shown),
        suspects: [...new Set([...imported, ...suspects])].slice(0, NAMED),
        mayBeStale:
          isBuiltFromOther ||
          scope.changes.some((change) => change.role !== 'prose' && change.before !== undefined && isBackdated(change)),
        serving,
      },
    };
  }

  /** Where the system does not show who listens, any other job of the session's may be a server. */
  private async isServing(project: Project, sessionId: string, openedAt: number): Promise<boolean> {
    const servers = await serversIn(project.root);
    if (servers) return servers.some(({ startedAt }) => startedAt >= openedAt);
    return this.queue.underWayIn(project).some(({ order }) => order.owner?.sessionId === sessionId && !order.stage);
  }
}

/** Whether a command of the session's removed an ignored file that was there before it. */
async function hasDeletedData(project: Project, sessionId: string, { changes }: Scope): Promise<boolean> {
  const source = new Set(changes.map(({ path }) => path));
  const { records } = await new UndoStore(project, sessionId).load();
  const firsts = new Map(records.toReversed().map((record) => [record.path, record]));
  return [...firsts.values()].some(
    ({ path, before, repo }) =>
      before &&
      repo === undefined &&
      !path.endsWith('/') &&
      !source.has(path) &&
      !NEVER_LOADED.test(path) &&
      !lstat(join(project.root, path)),
  );
}

/** `.npmrc` may hold credentials, so no fingerprint takes it in. */
async function bentSettings(root: string, written: Touched[]): Promise<RawPath[]> {
  const files = written
    .map(({ path }) => path)
    .filter((path) => posix.basename(path) === '.npmrc' && lstat(onDisk(root, path))?.isFile());
  const texts = await Promise.all(files.map((path) => readFile(join(root, shown(path)), 'utf8').catch(() => '')));
  return files.filter((_, at) => BENDS_SCRIPTS.test(texts[at] ?? ''));
}
