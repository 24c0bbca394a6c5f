import { type JobState, type LogStream, clip, errorMessage } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import { removeTree } from '../files/remove-tree.js';
import type { Project } from '../projects/project.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Ending } from './active-job.js';
import { JobFiles, type ScratchFiles } from './job-files.js';
import type { JobOrder } from './job-order.js';
import { LogWriter } from './logs/log-writer.js';
import { logsOf } from './supervisor/records.js';

/** So much of the end of a later stage's output joins the job's log. */
const JOINED_BYTES = 256 * 1024;

export interface Stage {
  /** The stage's scratch folder becomes the last argument. */
  argv: string[];
  scratchFiles: ScratchFiles;
  timeoutSecs: number;
  onView: boolean;
  notes: unknown;
}

/** Takes in what a stage found, and gives the next one, if there is to be one. */
export type Sequel = (project: Project, order: JobOrder, ending: Ending) => Promise<Stage | undefined>;

/** Lets a job run several programs in turn, each chosen by what the earlier ones found. */
@Injectable()
export class JobStages {
  sequel?: Sequel;
  private readonly logger = new Logger(JobStages.name);

  constructor(
    private readonly files: JobFiles,
    private readonly projects: ProjectRegistry,
  ) {}

  /** After a stage has ended. Gives the order for the next, or else how the whole job ended. `state` is the job's. */
  async advance(order: JobOrder, state: JobState, ending: Ending): Promise<JobOrder | Ending> {
    const { jobId, stage } = order;
    if (!stage) return ending;
    const first = { ...(stage.first ?? { ...state, ...ending }) };
    first.obstacle ??= ending.obstacle;
    first.destroyed ??= ending.destroyed;
    try {
      const next = await this.sequel?.(await this.projects.open(order.project), order, ending);
      await this.tidy(jobId, stage.index);
      if (next && !order.stopRequested) {
        const { argv, scratchFiles, timeoutSecs, ...rest } = next;
        const index = stage.index + 1;
        await this.files.create(jobId, scratchFiles, undefined, index);
        const command = { argv: [...argv, this.files.scratchDir(jobId, index)] };
        const fresh = { sourceBefore: undefined, stillness: undefined, mustStayAbsent: undefined };
        return { ...order, ...fresh, command, timeoutSecs, stage: { ...rest, index, first } };
      }
    } catch (error) {
      this.logger.warn(`${jobId} cannot go on: ${errorMessage(error)}`);
      first.problem ??= `It could not go on: ${clip(errorMessage(error), 300)}`;
    }
    const isCutShort = stage.first && (order.stopRequested ?? ending.status === 'stopped');
    return { ...first, ...(isCutShort && { status: 'stopped' }), endedAt: stage.first ? Date.now() : ending.endedAt };
  }

  private async tidy(jobId: string, index: number): Promise<void> {
    if (index > 0) await Promise.all([this.joinLog(jobId, index, 'stdout'), this.joinLog(jobId, index, 'stderr')]);
    const used = index > 0 ? this.files.dir(jobId, index) : this.files.viewDir(jobId);
    await removeTree(used).catch((error: unknown) => this.logger.warn(errorMessage(error)));
  }

  private async joinLog(jobId: string, index: number, stream: LogStream): Promise<void> {
    const [whole, part] = await Promise.all([this.files.log(jobId, stream), this.files.log(jobId, stream, index)]);
    const line = await whole.lineAt(whole.size);
    const writer = new LogWriter(logsOf(this.files.dir(jobId)), stream, { bytesLeft: JOINED_BYTES }, whole.size, line);
    writer.write(await part.read(Math.max(0, part.size - JOINED_BYTES), part.size));
    writer.close();
  }
}
