import { Database, type Reader } from '@farhand/database';
import { hashToken, newToken } from '@farhand/identity';
import type { Artifact } from '@farhand/protocol';
import type { ProjectCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { LessThanOrEqual, MoreThan } from 'typeorm';
import { ArtifactLink } from './artifact-link.entity.js';

export const DOWNLOAD_ROUTE = 'artifacts';
const LIFETIME_MS = 10 * 60 * 1000;

@Injectable()
export class ArtifactLinks {
  constructor(
    @InjectRepository(ArtifactLink) private readonly links: Reader<ArtifactLink>,
    private readonly database: Database,
  ) {}

  async issue({ path, sha256 }: Artifact, call: ProjectCall): Promise<{ url: string; expiresAt: number }> {
    const token = newToken('');
    const expiresAt = Date.now() + LIFETIME_MS;
    await this.database.write((manager) => manager.delete(ArtifactLink, { expiresAt: LessThanOrEqual(Date.now()) }));
    await this.database.write((manager) =>
      manager.insert(ArtifactLink, {
        tokenHash: hashToken(token),
        ownerId: call.principal.ownerId,
        projectKey: call.project.key,
        path,
        sha256,
        expiresAt,
      }),
    );
    return { url: `${call.publicUrl}/${DOWNLOAD_ROUTE}/${token}`, expiresAt };
  }

  find(token: string): Promise<ArtifactLink | null> {
    return this.links.findOneBy({ tokenHash: hashToken(token), expiresAt: MoreThan(Date.now()) });
  }
}
