import { errorMessage } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import { firstValueFrom, from, timeout } from 'rxjs';
import { ProjectRegistry } from '../projects/project-registry.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import type { JobOrder } from './job-order.js';

const PATIENCE_MS = 60_000;

@Injectable()
export class SourceProof {
  private readonly logger = new Logger(SourceProof.name);

  constructor(
    private readonly projects: ProjectRegistry,
    private readonly snapshots: SnapshotStore,
  ) {}

  /** The source's fingerprint, if the job asked for one and it can be had. The job goes on either way. */
  async take({ proof, project, jobId }: JobOrder): Promise<string | undefined> {
    if (!proof) return undefined;
    try {
      const fingerprint = this.snapshots.fingerprint(await this.projects.open(project));
      return await firstValueFrom(from(fingerprint).pipe(timeout(PATIENCE_MS)));
    } catch (error) {
      this.logger.warn(`No source fingerprint for ${jobId}: ${errorMessage(error)}`);
      return undefined;
    }
  }
}
