import { DomainError, type JobState, clip, errorCode, errorMessage, jobChanged, jobPrinted } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { uptime } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Subject, filter, firstValueFrom, of, timeout } from 'rxjs';
import { RunnerConfig } from '../config/runner-config.js';
import { Outbox } from '../connection/outbox.js';
import { endTree, identify } from '../programs/process-tree.js';
import { CommandTracker } from '../tracking/command-tracker.js';
import { ActiveJob, type Ending, endingOf, endingWithoutExit } from './active-job.js';
import { JobFiles } from './job-files.js';
import type { JobOrder } from './job-order.js';
import { JobStages } from './job-stages.js';
import { nextInTurn, personOf, whyWaiting } from './lanes.js';
import { LaunchPlanner } from './launch-planner.js';
import { serversIn } from './servers.js';
import { SourceProof } from './source-proof.js';
import { SupervisorLink } from './supervisor-link.js';
import { claimOf, exitOf } from './supervisor/records.js';

const MAX_ACTIVE_JOBS = 1000;
const START_PATIENCE_MS = 2000;
const STORE_AGAIN_MS = 2000;
const LOOK_AGAIN_MS = 1000;

/** Takes each job from its order to its result, a few at a time, and picks up after a restart. */
@Injectable()
export class JobQueue implements OnModuleInit, OnModuleDestroy {
  readonly changes = new Subject<JobState>();
  private readonly logger = new Logger(JobQueue.name);
  private readonly active = new Map<string, ActiveJob>();
  private readonly servedAt = new Map<string, number>();
  private nextLook?: NodeJS.Timeout;
  private closed = false;

  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly planner: LaunchPlanner,
    private readonly proof: SourceProof,
    private readonly stages: JobStages,
    private readonly tracker: CommandTracker,
    private readonly supervisor: SupervisorLink,
    private readonly outbox: Outbox,
  ) {}

  onModuleInit(): void {
    this.changes.subscribe((state) => this.outbox.emit(jobChanged, state));
    this.supervisor.broken.subscribe(() => this.detach(this.recover()));
    this.supervisor.reports.subscribe((report) => {
      const job = this.active.get(report.id);
      if (job?.phase !== 'supervised') return;
      if (report.type === 'printed') this.outbox.emit(jobPrinted, { jobId: job.id });
      if (report.type === 'ended') this.detach(this.close(job, endingOf(report.exit), { witnessed: true }));
      if (report.type === 'started') this.markStarted(job, report.at);
    });
    for (const order of this.files.orders()) {
      if (this.files.result(order.jobId).read()) this.files.order(order.jobId).remove();
      else this.active.set(order.jobId, Object.assign(new ActiveJob(order), { phase: 'supervised' }));
    }
    for (const { order } of this.active.values()) this.tracker.resume(order);
    if (this.active.size > 0) this.detach(this.recover());
  }

  onModuleDestroy(): void {
    this.closed = true;
  }

  state(jobId: string): JobState | undefined {
    return this.active.get(jobId)?.state ?? this.files.result(jobId).read();
  }

  orderOf(jobId: string): JobOrder | undefined {
    return this.active.get(jobId)?.order;
  }

  /** Those that have a process, or are about to. */
  underWayIn({ root }: { root: string }): ActiveJob[] {
    return [...this.active.values()].filter((job) => job.holdsSlot && job.order.project.root === root);
  }

  /** The ids of the jobs that listen on a port. */
  async servingIn(root: string): Promise<string[]> {
    const leaders = new Set((await serversIn(root))?.flatMap(({ leaders }) => leaders));
    return this.underWayIn({ root }).flatMap(({ id }) => (leaders.has(this.leaderOf(id)) ? id : []));
  }

  leaderOf(jobId: string): number {
    return claimOf(this.files.dir(jobId)).read()?.leader?.pid ?? -1;
  }

  /** With a slot free, it waits a moment to tell how the start went. */
  async add(order: JobOrder): Promise<JobState> {
    if (this.active.size >= MAX_ACTIVE_JOBS) {
      throw new DomainError(
        'job_queue_full',
        `The runner has ${MAX_ACTIVE_JOBS} unfinished jobs.`,
        'Wait, or stop some.',
      );
    }
    const job = new ActiveJob(order);
    this.files.order(job.id).write(order);
    this.active.set(job.id, job);
    this.fillSlots();
    if (job.phase === 'waiting') return job.state;
    const change = this.changes.pipe(filter(({ jobId }) => jobId === job.id));
    return firstValueFrom(change.pipe(timeout({ first: START_PATIENCE_MS, with: () => of(job.state) })));
  }

  async stop(jobId: string): Promise<void> {
    const job = this.active.get(jobId);
    if (job?.phase === 'waiting' || job?.phase === 'preparing') await this.cancel(job);
    else if (job?.phase === 'closing' && job.order.stage) job.order.stopRequested = true;
    else if (job?.phase === 'supervised') {
      job.order.stopRequested = true;
      this.supervisor.tell({ type: 'stop', id: jobId });
      this.changes.next(job.state);
      // The job may be what filled the disk.
      this.files.order(jobId).tryToWrite(job.order);
    }
  }

  private fillSlots(): void {
    const jobs = [...this.active.values()];
    const slots = this.config.settings.max_concurrent_jobs;
    if (this.closed) return;
    for (const job of nextInTurn(jobs, slots, (person) => this.servedAt.get(person) ?? 0)) {
      this.servedAt.set(personOf(job), performance.now());
      this.detach(this.launch(job));
    }
    const waiting = jobs.filter(({ phase }) => phase === 'waiting');
    for (const job of waiting) job.waitsFor ??= whyWaiting(job, slots);
    if (waiting.length > 0) this.nextLook ??= setTimeout(() => this.detach(this.lookAgain()), LOOK_AGAIN_MS).unref();
  }

  /** A slot also comes free, with no event, when its job begins to listen or outlasts a quick command. */
  private async lookAgain(): Promise<void> {
    try {
      const running = [...this.active.values()].filter((job) => job.holdsSlot && !job.isServer && !job.order.stage);
      for (const root of new Set(running.map(({ order }) => order.project.root))) {
        const serving = await this.servingIn(root);
        for (const job of running) job.isServer ||= serving.includes(job.id);
      }
    } finally {
      this.nextLook = undefined;
      this.fillSlots();
    }
  }

  private async launch(job: ActiveJob): Promise<void> {
    job.phase = 'preparing';
    const together = this.underWayIn(job.order.project);
    if (together.length > 1) for (const one of together) one.hadCompany = true;
    const wanted = (): boolean => job.phase === 'preparing' && !this.closed;
    try {
      const [{ launch, mustStayAbsent }] = await Promise.all([this.planner.plan(job.order), this.supervisor.open()]);
      if (!wanted()) return;
      const proof = await this.proof.before(job.order, this.tracker.begin({ ...job.order, mustStayAbsent }));
      if (!wanted()) return;
      Object.assign(job.order, { ...proof, mustStayAbsent });
      if (job.order.proof || launch.sandboxed) this.files.order(job.id).write(job.order);
      job.phase = this.supervisor.tell({ type: 'start', id: job.id, launch }) ? 'supervised' : 'waiting';
      this.fillSlots();
    } catch (error) {
      if (!wanted()) return;
      await this.close(job, endingWithoutExit('failed', clip(whyNotStarted(error), 1000)));
    }
  }

  /** Learns what became of the jobs that a supervisor may have had while we could not hear it. */
  private async recover(): Promise<void> {
    const unheard = [...this.active.values()].filter(({ phase }) => phase === 'supervised');
    const running = await this.supervisor.rejoin();
    const closings = unheard.map(async (job) => {
      if (job.phase !== 'supervised' || this.closed) return;
      const claim = claimOf(this.dirOf(job)).read();
      const exit = exitOf(this.dirOf(job)).read();
      if (running.includes(job.id)) {
        if (job.order.stopRequested) this.supervisor.tell({ type: 'stop', id: job.id });
        this.markStarted(job, claim?.startedAt);
      } else if (exit) await this.close(job, endingOf(exit));
      // The claim is not forced to disk, so after a reboot its absence proves nothing.
      else if (job.order.createdAt < Date.now() - uptime() * 1000) {
        await this.close(job, endingWithoutExit('lost', "The runner's machine restarted."));
      } else if (claim) {
        job.phase = 'closing';
        const { leader } = claim;
        if (leader && (await identify(leader.pid))?.born === leader.born) await endTree(leader);
        await this.close(job, endingWithoutExit('lost', 'The job supervisor was killed while the command ran.'));
      } else if (job.order.stopRequested) await this.cancel(job);
      else job.phase = 'waiting';
    });
    this.fillSlots();
    await Promise.all(closings);
  }

  private dirOf({ id, order }: ActiveJob): string {
    return this.files.dir(id, order.stage?.index);
  }

  private markStarted(job: ActiveJob, at: number | undefined): void {
    job.startedAt = at;
    this.changes.next(job.state);
  }

  private cancel(job: ActiveJob): Promise<void> {
    return this.close(job, endingWithoutExit('cancelled', 'It was stopped before it started.'));
  }

  /** A fingerprint proves something only if it is taken as the process ends, so an end found later has none. */
  private async close(job: ActiveJob, ending: Ending, { witnessed = false } = {}): Promise<void> {
    job.phase = 'closing';
    const ran = ending.exitCode !== undefined;
    let next: JobOrder | Ending = ending;
    try {
      if (ran || ending.status === 'lost') job.startedAt ??= claimOf(this.dirOf(job)).read()?.startedAt;
      Object.assign(ending, await this.planner.conclude(job.order, ending));
      if (witnessed && ran) ending.sourceAfter = await this.proof.after(job.order, !job.hadCompany);
      if (ran || job.startedAt !== undefined) ending.destroyed = await this.tracker.end(job.order);
      next = await this.stages.advance(job.order, job.state, ending);
      if ('status' in next) this.store(job, { ...job.state, ...next });
    } finally {
      this.tracker.forget(job.order);
      if ('status' in next) {
        job.ending = next;
        job.phase = 'ended';
        this.changes.next(job.state);
        this.fillSlots();
      } else this.goOn(next);
    }
  }

  /** The next stage takes over the slot of the last. */
  private goOn(order: JobOrder): void {
    const job = new ActiveJob(order);
    this.files.order(job.id).tryToWrite(order);
    this.active.set(job.id, job);
    if (!this.closed) this.detach(this.launch(job));
  }

  /** Until the disk takes its result, an ended job stays in memory and is reported from there. */
  private store(job: ActiveJob, result: JobState): void {
    const isStored = this.files.result(job.id).tryToWrite(result);
    if (isStored) this.active.delete(job.id);
    else this.detach(sleep(STORE_AGAIN_MS, undefined, { ref: false }).then(() => this.store(job, result)));
    // After a restart, the order of a job that never started would start it.
    if (isStored || job.startedAt === undefined) this.files.order(job.id).remove();
  }

  private detach(work: Promise<void>): void {
    work.catch((error: unknown) => this.logger.error(`Could not keep a job's records: ${errorMessage(error)}`));
  }
}

function whyNotStarted(error: unknown): string {
  if (errorCode(error) === 'ENOSPC') return "The runner's disk is full. Ask the user to free space, then retry.";
  return error instanceof DomainError ? error.explanation : `${errorMessage(error)}.`;
}
