import { errorMessage } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import { firstValueFrom, from, timeout } from 'rxjs';
import type { Project } from '../projects/project.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { hasStayedStill, observeStillness } from '../snapshots/stillness.js';
import type { JobOrder } from './job-order.js';

const PATIENCE_MS = 60_000;

/** Binds a run to the source on which it ran, if the job asked for that and it can be had. The job goes on either way. */
@Injectable()
export class SourceProof {
  private readonly logger = new Logger(SourceProof.name);

  constructor(
    private readonly projects: ProjectRegistry,
    private readonly snapshots: SnapshotStore,
  ) {}

  /** `saving` is undo's look at the project, which gives large files a second name and so touches them. */
  async before(order: JobOrder, saving: Promise<void>): Promise<Pick<JobOrder, 'sourceBefore' | 'stillness'>> {
    const proof = await this.attempt(order, async (project) => {
      const [sourceBefore] = await Promise.all([this.snapshots.fingerprint(project), saving]);
      return { sourceBefore, stillness: await observeStillness(this.snapshots.of(project).objects, sourceBefore) };
    });
    await saving;
    return proof ?? {};
  }

  /** The fingerprint at the end. There is none if the source is the same only because a change was taken back. */
  after(order: JobOrder, wasAlone: boolean): Promise<string | undefined> {
    const { sourceBefore, stillness, stage } = order;
    return this.attempt(order, async (project) => {
      const snapshots = this.snapshots.of(project);
      let tree = await this.snapshots.fingerprint(project);
      if (sourceBefore === undefined || !stillness) return tree;
      if (tree !== sourceBefore && stage?.onView === false) {
        const isUndisturbed = wasAlone && project.lastWrittenAt < stillness.since;
        if (await snapshots.outputs.adopt(sourceBefore, tree, isUndisturbed))
          tree = await this.snapshots.fingerprint(project);
      }
      return tree !== sourceBefore || (await hasStayedStill(snapshots.objects, tree, stillness)) ? tree : undefined;
    });
  }

  private async attempt<Result>(
    { proof, project, jobId }: JobOrder,
    work: (project: Project) => Promise<Result>,
  ): Promise<Result | undefined> {
    if (!proof) return undefined;
    try {
      return await firstValueFrom(from(work(await this.projects.open(project))).pipe(timeout(PATIENCE_MS)));
    } catch (error) {
      this.logger.warn(`No source fingerprint for ${jobId}: ${errorMessage(error)}`);
      return undefined;
    }
  }
}
