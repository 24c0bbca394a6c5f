import { type JobOwner, type OutputOf, clip, errorCode, errorMessage, prepareUndo } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import { resolve } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { FileTransactions } from '../edits/file-transactions.js';
import { type UndoLog, gitPartOf } from '../edits/undo/undo-log.js';
import { sessionsOpenIn } from '../edits/undo/undo-folders.js';
import { UndoStore } from '../edits/undo/undo-store.js';
import { Undoer } from '../edits/undo/undoer.js';
import { fileError } from '../files/file-errors.js';
import { isWithin } from '../files/is-within.js';
import { within } from '../pacing/time-limits.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Project } from '../projects/project.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { enterChanges } from './enter-changes.js';
import { findLosses, tellLosses } from './losses.js';
import type { Change } from './mirror/changes.js';
import type { Mirror } from './mirror/mirror.js';
import { notKept } from './not-kept.js';
import { ProjectWatch } from './project-watch.js';
import { type TrackedCommand, areStrangers, isYoung, releaseAll } from './tracked-command.js';

/** For a server that does not say. */
const DEFAULT_GRACE_MS = 10_000;
const OPENING_PATIENCE_MS = 5000;
const LARGE_PROJECT_FILES = 10_000;
/** Marks the records of Git objects that someone else removed. */
const PRUNED = 'pruned';

export interface TrackedJob {
  jobId: string;
  project: { id: string; root: string };
  owner?: JobOwner;
  mustStayAbsent?: string[];
}

/** Looks at a project before and after each command, and enters the difference in its session's undo log. */
@Injectable()
export class CommandTracker implements OnModuleDestroy {
  private readonly log = new Logger('Undo');
  private readonly watches = new Map<string, ProjectWatch>();
  /** Why a job's changes are not being followed. */
  private readonly failures = new Map<string, string>();
  private readonly ending = new Set<Promise<unknown>>();
  private readonly closing = new AbortController();

  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
    private readonly snapshots: SnapshotStore,
    transactions: FileTransactions,
    undoer: Undoer,
  ) {
    setMaxListeners(0, this.closing.signal);
    transactions.around = (paths, commit) => this.aside(paths, commit);
    undoer.catchUp = (project, sessionId) => this.catchUp(project, sessionId);
  }

  /** A command that has ended is entered first, since its job will not be concluded again. */
  async onModuleDestroy(): Promise<void> {
    await Promise.allSettled(this.ending);
    this.closing.abort();
    await Promise.all([...this.watches.values()].map((watch) => watch.idleAgain()));
  }

  /** It answers once it knows what is left out, and copies the rest meanwhile. */
  @Handles(prepareUndo)
  async prepare(_: object, { project }: ProjectRequest): Promise<OutputOf<typeof prepareUndo>> {
    const watch = this.watchOf(project);
    if (!watch) return {};
    const isBusy = watch.isBusy && Boolean(watch.mirror?.tree.roots.size);
    const allotted = new Promise<void>((onAllotted) => {
      const looking = watch.use(async (mirror) => {
        const retry = !watch.hasCommands;
        if (retry) await mirror.locateGit();
        await watch.look(mirror, { onAllotted, retry, namesOnly: mirror.tree.size > LARGE_PROJECT_FILES });
      });
      void looking.catch((error: unknown) => this.warn(error)).finally(onAllotted);
    });
    if (!isBusy) await within(OPENING_PATIENCE_MS, allotted);
    return { notKept: watch.mirror && notKept(watch.mirror) };
  }

  /** For a job that was under way when the runner stopped. */
  resume(job: TrackedJob): void {
    this.watchOfJob(job)?.resume(job.jobId);
  }

  /** Call it just before the process starts. It never rejects: a command may be what frees a full disk. */
  async begin(job: TrackedJob): Promise<void> {
    const { jobId, owner = { graceMs: DEFAULT_GRACE_MS }, mustStayAbsent: fleeting = [] } = job;
    const watch = this.watchOfJob(job);
    try {
      if (watch) this.meetRivals(watch, await watch.begin({ ...owner, jobId, fleeting }));
    } catch (error) {
      watch?.stop(jobId);
      this.failures.set(jobId, this.warn(error));
    }
  }

  /** For every job that is over, whether it started or not. */
  forget(job: TrackedJob): void {
    const watch = this.watchOfJob(job);
    const command = watch?.commands.get(job.jobId);
    watch?.stop(job.jobId);
    this.failures.delete(job.jobId);
    if (command) watch?.store(command);
    if (command && watch?.mirror) releaseAll(command.changes, watch.mirror.contents);
  }

  /** What the job's result should say of its changes, if anything. It never rejects. */
  async end(job: TrackedJob): Promise<string | undefined> {
    const watch = this.watchOfJob(job);
    const command = watch?.commands.get(job.jobId);
    let failure = this.failures.get(job.jobId);
    if (watch && command) {
      const settling = this.settle(watch, command, { hasEnded: true });
      this.ending.add(settling);
      try {
        return await settling;
      } catch (error) {
        failure = this.warn(error);
      } finally {
        this.ending.delete(settling);
      }
    }
    return failure && `Undo cannot take back what it changed: ${failure}`;
  }

  private async catchUp(project: Project, sessionId: string): Promise<void> {
    const watch = this.watchOf(project);
    if (!watch) return;
    try {
      const running = [...watch.commands.values()].filter((command) => command.sessionId === sessionId);
      for (const command of running.reverse()) await this.settle(watch, command, { hasEnded: false });
      if (!hasGitRecords(await new UndoStore(project, sessionId).load())) return;
      await this.shareVanished(watch, await watch.use((mirror) => watch.look(mirror).then(() => mirror)));
    } catch (error) {
      this.warn(error);
    }
  }

  /** The mirror is let go before the project's lock is taken, since an edit takes them in the other order. */
  private async settle(
    watch: ProjectWatch,
    command: TrackedCommand,
    { hasEnded }: { hasEnded: boolean },
  ): Promise<string | undefined> {
    const outlasted = !isYoung(command);
    const { mirror, own, doubles } = await watch.use(async (mirror) => {
      await watch.look(mirror);
      const taken = watch.take(command);
      if (hasEnded) watch.stop(command.jobId);
      return { mirror, ...taken };
    });
    try {
      const changes = own.map((change) => {
        const uncertain = change.uncertain ?? ((outlasted && gitPartOf(change) !== 'object') || undefined);
        return { ...change, job: command.jobId, uncertain };
      });
      const told = changes.length > 0 ? await this.enter(watch, mirror, command, changes) : undefined;
      await this.shareVanished(watch, mirror);
      return told;
    } finally {
      watch.store(command);
      releaseAll([...own, ...doubles], mirror.contents);
    }
  }

  private async enter(
    watch: ProjectWatch,
    { contents }: Mirror,
    command: TrackedCommand,
    changes: Change[],
  ): Promise<string | undefined> {
    const { project, roomBytes } = watch;
    const { jobId, sessionId } = command;
    const isOpen = sessionId !== undefined && (await this.snapshots.of(project).baselines.get(sessionId)) !== undefined;
    const isLoose = !isOpen && (sessionId === undefined || !(await sessionsOpenIn(project)).includes(sessionId));
    // Outside a session nobody would ask for anything else back, and a log for each command would crowd out the others.
    if (
      isLoose &&
      !command.keepsUndo &&
      !tellLosses(await findLosses(project.root, changes, contents), changes, jobId, true)
    )
      return undefined;
    const store = new UndoStore(project, isLoose ? jobId : sessionId);
    const records = await project.write(async () => {
      const entered = await enterChanges(store, changes, contents, roomBytes);
      if (isLoose) await store.close();
      return entered;
    });
    return tellLosses(await findLosses(project.root, records, contents), records, jobId, isLoose);
  }

  /** A ref that an open session could move back is no use without its commits, whoever has pruned them. */
  private async shareVanished(watch: ProjectWatch, { contents }: Mirror): Promise<void> {
    const { project, roomBytes } = watch;
    const vanished = watch.vanished.splice(0);
    if (vanished.length === 0) return;
    try {
      await project.write(async () => {
        for (const sessionId of await sessionsOpenIn(project)) {
          const store = new UndoStore(project, sessionId);
          const log = await store.load();
          const known = new Set(log.records.filter(({ after }) => !after).map(({ path }) => path));
          const lacking = vanished
            .filter(({ path }) => !known.has(path))
            .map((change) => ({ ...change, job: PRUNED, at: Date.now() }));
          if (hasGitRecords(log) && lacking.length > 0) await enterChanges(store, lacking, contents, roomBytes);
        }
      });
    } finally {
      releaseAll(vanished, contents);
    }
  }

  /** Each project's watch sees the other's writes too if their folders overlap, or if they share a repository. */
  private meetRivals(watch: ProjectWatch, command: TrackedCommand): void {
    const placeOf = ({ project: { root }, mirror }: ProjectWatch): TrackedCommand['rivals'][number] => ({
      root,
      git: mirror?.git.own === undefined ? undefined : resolve(root, mirror.git.own),
    });
    const meet = (one: TrackedCommand, where: ProjectWatch): void => {
      if (!one.rivals.some(({ root }) => root === where.project.root)) one.rivals.push(placeOf(where));
    };
    for (const other of this.watches.values()) {
      for (const rival of other === watch ? [] : other.commands.values()) {
        if (!areStrangers(rival, command) || !isYoung(rival)) continue;
        meet(rival, watch);
        meet(command, other);
      }
    }
  }

  private aside(paths: string[], commit: () => Promise<void>): Promise<void> {
    const covers = ({ project, mirror }: ProjectWatch): boolean =>
      paths.some((path) => isWithin(project.root, path) || mirror?.pathOf(path) !== undefined);
    const watches = [...this.watches.values()].filter(covers);
    return watches.reduce((inner, watch) => () => watch.aside(paths, inner), commit)();
  }

  private watchOfJob({ project: { id, root } }: TrackedJob): ProjectWatch | undefined {
    const project = this.projects.find(id);
    return project?.root === root
      ? this.watchOf(project)
      : [...this.watches.values()].find((watch) => watch.project.root === root);
  }

  /** Undo is refused in a read-only project, so nothing is kept for one. */
  private watchOf(project: Project): ProjectWatch | undefined {
    if (!project.entry.allow_patch) return undefined;
    const watch =
      this.watches.get(project.stateDir) ??
      new ProjectWatch(project, this.config.settings.snapshots, this.closing.signal);
    this.watches.set(project.stateDir, Object.assign(watch, { project }));
    return watch;
  }

  private warn(error: unknown): string {
    if (!this.closing.signal.aborted) this.log.warn(`Could not follow a command's changes: ${errorMessage(error)}`);
    return errorCode(error) ? clip(fileError(error, "undo's copies").message, 300) : "the runner's log says why.";
  }
}

function hasGitRecords({ records, undos }: UndoLog): boolean {
  return [records, ...undos].some((list) =>
    list.some((record) => ['ref', 'reflog', 'head', 'index'].includes(gitPartOf(record) ?? '')),
  );
}
