import {
  type CheckReport,
  DomainError,
  type InputOf,
  type JobOwner,
  type Judgement,
  type StartedCheck,
  judgeChecks,
  readCheckReport,
  startCheck,
  startNeededChecks,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { JobFiles } from '../jobs/job-files.js';
import { JobLauncher } from '../jobs/job-launcher.js';
import { Masks } from '../masking/masks.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import type { Project } from '../projects/project.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { Baselines } from '../snapshots/baselines.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { stepsOfJob } from './comparing/other-failures.js';
import { type Scope, Scopes } from './comparing/scope.js';
import { SessionJudge } from './comparing/session-judge.js';
import { REPORT_FILE } from './driver/plan.js';
import { DriverReport, maskReport } from './mask-report.js';
import { Planner } from './planner.js';
import { type CheckStage, StagePlanner } from './stage-planner.js';

const MAX_REPORT_BYTES = 4 * 1024 * 1024;

@Injectable()
export class ChecksHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly planner: Planner,
    private readonly stages: StagePlanner,
    private readonly launcher: JobLauncher,
    private readonly files: JobFiles,
    private readonly snapshots: SnapshotStore,
    private readonly baselines: Baselines,
    private readonly scopes: Scopes,
    private readonly judge: SessionJudge,
    private readonly projects: ProjectRegistry,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(startCheck)
  async start(
    { jobId, owner, request }: InputOf<typeof startCheck>,
    { project }: ProjectRequest,
  ): Promise<StartedCheck> {
    const { steps, timeoutSecs } = await this.planner.plan(project, request);
    const { requireTests, minTests, cargo } = request;
    const plan = { root: project.root, steps, requireTests, minTests };
    const stage = this.stages.inFolder(plan, await this.scopeOf(project, owner), request.timeoutSecs ?? timeoutSecs);
    if (!cargo?.reformat) return this.launch(project, jobId, owner, stage);
    return project.write(() => this.launch(project, jobId, owner, stage, { isCheck: false }));
  }

  @Handles(startNeededChecks)
  async startNeeded(
    { jobId, owner, history, retry, timeoutSecs }: InputOf<typeof startNeededChecks>,
    { project }: ProjectRequest,
  ): Promise<StartedCheck> {
    const state = await this.launcher.state(jobId);
    if (state) return { state, planned: plannedOf(stepsOfJob(this.files, jobId).read() ?? []) };
    return this.launch(
      project,
      jobId,
      owner,
      await this.stages.first(project, jobId, { history, timeoutSecs, begun: [] }, retry),
    );
  }

  @Handles(readCheckReport)
  async report({ jobId }: InputOf<typeof readCheckReport>): Promise<CheckReport | null> {
    const report = parseReport(await this.files.readScratch(jobId, REPORT_FILE, MAX_REPORT_BYTES));
    if (!report) return null;
    // The project's own code could have written that root, so it must not choose a folder to be searched.
    const project = this.projects.all().find(({ root }) => root === report.root);
    const masks = project ? await this.masks.inOutput(project) : new Masks(this.config.credentials);
    return maskReport(report, this.files.scratchDir(jobId), this.config, masks);
  }

  @Handles(judgeChecks)
  async judgement(
    { fingerprint, ...history }: InputOf<typeof judgeChecks>,
    { project }: ProjectRequest,
  ): Promise<Judgement> {
    return (await this.judge.judge(project, history, fingerprint)).judgement;
  }

  private async launch(
    project: Project,
    jobId: string,
    owner: JobOwner | undefined,
    { argv, scratchFiles, timeoutSecs, onView, notes, steps }: CheckStage,
    { isCheck = true } = {},
  ): Promise<StartedCheck> {
    const command = { argv: [...argv, this.files.scratchDir(jobId)] };
    const stage = isCheck ? { onView, notes } : undefined;
    const state = await this.launcher.start(project, {
      jobId,
      owner,
      command,
      scratchFiles,
      timeoutSecs,
      stage,
      proof: true,
    });
    const inFolder = onView ? [] : steps;
    stepsOfJob(this.files, jobId).tryToWrite(inFolder);
    return { state, planned: plannedOf(inFolder) };
  }

  /** A check runs even where the source cannot be snapshotted, though it then proves nothing. */
  private async scopeOf(project: Project, owner?: JobOwner): Promise<Scope | undefined> {
    const { base } = owner?.sessionId === undefined ? {} : await this.baselines.baseOf(project, owner.sessionId);
    if (base === undefined) return undefined;
    try {
      return await this.scopes.of(project, base, await this.snapshots.fingerprint(project), []);
    } catch (error) {
      if (error instanceof DomainError) return undefined;
      throw error;
    }
  }
}

function plannedOf(steps: CheckStage['steps']): StartedCheck['planned'] {
  return steps.map(({ check, command, selection }) => ({ check, command, selection }));
}

/** A driver that was killed may have left half a file, or none. */
function parseReport(json = ''): DriverReport | null {
  try {
    return DriverReport.parse(JSON.parse(json));
  } catch {
    return null;
  }
}
