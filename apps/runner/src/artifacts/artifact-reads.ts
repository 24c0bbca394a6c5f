import {
  type Artifact,
  DomainError,
  type FileDescription,
  type InputOf,
  MAX_ARTIFACT_BYTES,
  type OutputOf,
  LruCache,
  clip,
  describeFiles,
  openArtifact,
  readArtifact,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { fileError } from '../files/file-errors.js';
import { type OpenFile, isSettled, versionOf, withFile } from '../files/open-file.js';
import type { Project } from '../projects/project.js';
import { type Digest, digest, mimeTypeOf } from './digest.js';

const REMEMBERED_DIGESTS = 64;

@Injectable()
export class ArtifactReads {
  /** By stamp. Paging through a large file would otherwise hash all of it for each page. */
  private readonly digests = new LruCache<Digest>(REMEMBERED_DIGESTS);

  @Handles(describeFiles)
  async describe({ paths }: InputOf<typeof describeFiles>, request: ProjectRequest): Promise<FileDescription[]> {
    const descriptions: FileDescription[] = [];
    for (const path of paths) {
      try {
        const { bytes, sha256, mimeType } = await this.examine(path, request, { afresh: true });
        descriptions.push({ path, status: 'verified', bytes, sha256, mimeType });
      } catch (error) {
        if (!(error instanceof DomainError)) throw error;
        const isMissing = error.kind === 'not_found' || error.kind === 'not_directory';
        descriptions.push(
          isMissing ? { path, status: 'missing' } : { path, status: 'unavailable', reason: error.message },
        );
      }
    }
    return descriptions;
  }

  @Handles(openArtifact)
  async open({ path, expectedSha256 }: InputOf<typeof openArtifact>, request: ProjectRequest): Promise<Artifact> {
    const artifact = await this.examine(path, request, { afresh: false });
    if (expectedSha256 !== undefined && expectedSha256 !== artifact.sha256) {
      throw new DomainError(
        'artifact_changed',
        `${clip(path, 200)} no longer has the expected SHA-256.`,
        'Inspect it again from the start.',
        { details: { sha256: artifact.sha256 } },
      );
    }
    return artifact;
  }

  @Handles(readArtifact)
  read(
    { path, stamp, offset, length }: InputOf<typeof readArtifact>,
    { project }: ProjectRequest,
  ): Promise<OutputOf<typeof readArtifact>> {
    return withArtifact(project, path, async (file) => {
      const bytes = await file.read(offset, length);
      await assertUnchanged(file, stamp, path);
      return { base64: bytes.toString('base64') };
    });
  }

  private examine(
    given: string,
    { project, signal }: ProjectRequest,
    { afresh }: { afresh: boolean },
  ): Promise<Artifact> {
    return withArtifact(project, given, async (file, path) => {
      const { stats } = file;
      const stamp = versionOf(stats);
      const mayKeep = isSettled(stats);
      const found = (afresh ? undefined : this.digests.get(stamp)) ?? (await digest(file, signal));
      await assertUnchanged(file, stamp, path);
      if (mayKeep) this.digests.set(stamp, found);
      return {
        path,
        bytes: found.bytes,
        sha256: found.sha256,
        mimeType: await mimeTypeOf(path, found),
        isImage: found.imageType !== undefined,
        executable: (stats.mode & 0o100n) !== 0n,
        stamp,
      };
    });
  }
}

async function withArtifact<Result>(
  project: Project,
  given: string,
  use: (file: OpenFile, path: string) => Promise<Result>,
): Promise<Result> {
  const { path, real } = await project.resolve(given);
  return withFile(real, path, (file) => {
    const { stats } = file;
    if (stats.size > MAX_ARTIFACT_BYTES) {
      throw new DomainError(
        'too_large',
        `${clip(path, 200)} has ${stats.size.toString()} bytes, and an artifact may have 256 MiB.`,
        'Compress or split it with a command.',
      );
    }
    return use(file, path);
  }).catch((error: unknown) => {
    throw fileError(error, path);
  });
}

async function assertUnchanged(file: OpenFile, stamp: string, path: string): Promise<void> {
  if ((await file.versionNow()) === stamp) return;
  throw new DomainError(
    'artifact_changed',
    `${clip(path, 200)} changed while it was being read.`,
    'Wait for whatever writes it to end, then retry.',
  );
}
