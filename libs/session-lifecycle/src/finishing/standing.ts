import { type Job, Jobs } from '@farhand/jobs';
import {
  DomainError,
  type Hygiene,
  type Leaks,
  type SessionChanges,
  type WorkspaceSummary,
  checkHygiene,
  findServingJobs,
  forPerson,
  noteForPerson,
  sessionChanges,
  workspaceSummary,
} from '@farhand/protocol';
import { type ReviewAssessment, ReviewEvidence, SessionLeaks } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { Ledger, MAX_EVENTS, type SessionEvent } from '@farhand/sessions';
import type { SessionCall } from '@farhand/tooling';
import { type ValidationAssessment, ValidationEvidence } from '@farhand/validation';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { SessionWorkflows, WorkflowPointer } from '../opening/session-workflows.js';
import type { Outputs } from './output-receipts.js';

const DIRTY_PATHS = 12;

/** All that is known of a session at one moment. What the runner could not tell is absent. */
export interface Standing {
  workspace?: WorkspaceSummary;
  hygiene?: Hygiene;
  changes?: SessionChanges;
  leaks?: Leaks;
  /** Why any of those four is absent. */
  unobserved?: string;
  obstacleKind?: DomainError['kind'];
  /** That, or what the baseline lacks, as a page says it. */
  obstacleForPerson?: string;
  review?: ReviewAssessment;
  validation: ValidationAssessment;
  /** Only those that bear on the verdict. */
  jobs: Job[];
  /** The ids of those that listen on a port. */
  serving?: string[];
  events: SessionEvent[];
  /** Goes further back than `events`, for the calls that made a claim. */
  history: SessionEvent[];
  outputs?: Outputs;
  /** The one that the session follows, if it has not come to its end. */
  workflow?: WorkflowPointer;
  /** The source moved while it was being looked at. */
  sourceMoved?: boolean;
}

/** Gathers a session's standing, for the one verdict that finishing and the handoff share. */
@Injectable()
export class Standings implements OnModuleInit {
  private workflows!: SessionWorkflows;

  constructor(
    private readonly hub: RunnerHub,
    private readonly ledger: Ledger,
    private readonly jobs: Jobs,
    private readonly validation: ValidationEvidence,
    private readonly review: ReviewEvidence,
    private readonly leaks: SessionLeaks,
    private readonly modules: ModuleRef,
  ) {}

  /** The module that provides it imports this one. */
  onModuleInit(): void {
    this.workflows = this.modules.get(SessionWorkflows, { strict: false });
  }

  async observe(call: SessionCall, outputs: Outputs | undefined): Promise<Standing> {
    const { project, session, signal } = call;
    let obstacle: DomainError | undefined;
    const orAbsent = (error: unknown): undefined => {
      if (!(error instanceof DomainError)) throw error;
      obstacle = error;
      return undefined;
    };
    // Jobs come first: one that ends in between is then reported as running, never as done with its writes unseen.
    const jobs = await this.jobs.decisiveIn(session.id);
    const [workspace, hygiene, changes, leaks, history, serving] = await Promise.all([
      this.hub.call(project, workspaceSummary, { maxPaths: DIRTY_PATHS }, signal).catch(orAbsent),
      this.hub.call(project, checkHygiene, {}, signal).catch(orAbsent),
      this.hub.call(project, sessionChanges, { sessionId: session.id }, signal).catch(orAbsent),
      this.leaks.find(call).catch(orAbsent),
      this.ledger.kept(session.id),
      jobs.some((job) => !job.isFinished) ? this.hub.call(project, findServingJobs, {}, signal).catch(orAbsent) : [],
    ]);
    const [validation, review, workflow] = await Promise.all([
      this.validation.assess(call, changes?.fingerprint),
      changes && this.review.assess(call, changes),
      this.workflows.unfinished(call),
    ]);
    const events = history.slice(-MAX_EVENTS);
    const sourceMoved = changes && leaks?.fingerprint !== undefined && leaks.fingerprint !== changes.fingerprint;
    return {
      workspace,
      hygiene,
      changes,
      leaks,
      unobserved: obstacle?.explanation,
      obstacleKind: obstacle?.kind,
      obstacleForPerson: obstacle ? forPerson(obstacle).explanation : noteForPerson(changes?.baseline.reason),
      review,
      validation,
      jobs,
      serving,
      events,
      history,
      outputs,
      workflow,
      sourceMoved,
    };
  }
}
