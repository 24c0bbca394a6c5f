import {
  type CheckNeeds,
  type CheckReport,
  type InputOf,
  NO_NEEDS,
  type OutputOf,
  findCheckNeeds,
  installed,
  readCheckReport,
  startCheck,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { JobFiles } from '../jobs/job-files.js';
import { JobLauncher } from '../jobs/job-launcher.js';
import { Masks } from '../masking/masks.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { Baselines } from '../snapshots/baselines.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { PLAN_FILE, type Plan, REPORT_FILE } from './driver/plan.js';
import { DriverReport, maskReport } from './mask-report.js';
import { findNeeds } from './needs.js';
import { Planner } from './planner.js';
import { SnapshotSource } from './source.js';

const DRIVER = installed('dist/apps/runner/src/validation/driver/main.js');
const DEFAULT_TIMEOUT_SECS = 1800;
const MAX_REPORT_BYTES = 4 * 1024 * 1024;

@Injectable()
export class ChecksHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly planner: Planner,
    private readonly launcher: JobLauncher,
    private readonly files: JobFiles,
    private readonly snapshots: SnapshotStore,
    private readonly baselines: Baselines,
    private readonly projects: ProjectRegistry,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(startCheck)
  async start(
    { jobId, owner, request }: InputOf<typeof startCheck>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof startCheck>> {
    const { steps, timeoutSecs } = await this.planner.plan(project, request);
    const { requireTests, minTests } = request;
    const plan: Plan = { root: project.root, steps, requireTests, minTests };
    const launch = (): ReturnType<JobLauncher['start']> =>
      this.launcher.start(project, {
        jobId,
        owner,
        command: { argv: [process.execPath, DRIVER, this.files.scratchDir(jobId)] },
        scratchFiles: { [PLAN_FILE]: JSON.stringify(plan) },
        timeoutSecs: request.timeoutSecs ?? timeoutSecs ?? DEFAULT_TIMEOUT_SECS,
        proof: true,
      });
    const state = await (request.cargo?.reformat ? project.write(launch) : launch());
    return { state, planned: steps.map(({ check, command, selection }) => ({ check, command, selection })) };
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

  @Handles(findCheckNeeds)
  async needs(
    { sessionId, fingerprint, ran }: InputOf<typeof findCheckNeeds>,
    { project }: ProjectRequest,
  ): Promise<CheckNeeds> {
    const { tree, reason } = await this.baselines.of(project, sessionId);
    if (tree === undefined || (tree === fingerprint && ran.length === 0)) return { ...NO_NEEDS, doubt: reason };
    const paths = await this.snapshots.changedPaths(project, tree, fingerprint);
    const sourceOf = (id: string): SnapshotSource => new SnapshotSource(this.snapshots, project, id);
    const visible = paths.filter((path) => !project.secrets.hides(path));
    const needs = await findNeeds(sourceOf(tree), sourceOf(fingerprint), visible, ran);
    return { ...needs, doubt: reason ?? needs.doubt };
  }
}

/** A driver that was killed may have left half a file, or none. */
function parseReport(json = ''): DriverReport | null {
  try {
    return DriverReport.parse(JSON.parse(json));
  } catch {
    return null;
  }
}
