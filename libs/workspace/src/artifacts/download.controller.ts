import { Public, Users } from '@farhand/identity';
import { type Artifact, DomainError, type ErrorKind, openArtifact } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { ProjectAccess, type ProjectHandle } from '@farhand/tooling';
import { Controller, Get, Param, Res } from '@nestjs/common';
import { create as attachment } from 'content-disposition';
import type { FastifyReply } from 'fastify';
import { createHash } from 'node:crypto';
import { basename } from 'node:path/posix';
import { Readable } from 'node:stream';
import { ArtifactLinks, DOWNLOAD_ROUTE } from './artifact-links.js';
import { ArtifactStreams } from './artifact-streams.js';

// A project's HTML or SVG must never run as a page of this origin.
const SAFE_HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; sandbox",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'x-robots-tag': 'noindex',
};

const UNREACHABLE: ErrorKind[] = ['agent_offline', 'timeout'];

/** Serves export links. The link is the credential, since a browser or a host's fetcher sends no other. */
@Public()
@Controller(DOWNLOAD_ROUTE)
export class DownloadController {
  constructor(
    private readonly links: ArtifactLinks,
    private readonly projects: ProjectAccess,
    private readonly users: Users,
    private readonly hub: RunnerHub,
    private readonly streams: ArtifactStreams,
  ) {}

  @Get(':token')
  async download(@Param('token') token: string, @Res() reply: FastifyReply): Promise<FastifyReply> {
    reply.headers(SAFE_HEADERS);
    const link = await this.links.find(token);
    if (!link || !(await this.users.mayAct(link.ownerId)))
      return reply.code(404).send('This link is wrong or has expired. Ask for the file to be exported again.\n');

    const hangUp = new AbortController();
    reply.raw.once('close', () => hangUp.abort());
    try {
      const project = await this.projects.byKey(link, link.projectKey);
      const exported = { path: link.path, expectedSha256: link.sha256 };
      const artifact = await this.hub.call(project, openArtifact, exported, hangUp.signal);
      reply.headers({
        'content-type': artifact.mimeType,
        'content-length': artifact.bytes,
        'content-disposition': attachment(basename(artifact.path)),
      });
      if (reply.request.method === 'HEAD') return await reply.send(Readable.from([]));
      return await reply.send(Readable.from(this.verified(project, artifact, hangUp.signal), { objectMode: false }));
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return UNREACHABLE.includes(error.kind)
        ? reply
            .code(503)
            .header('retry-after', 10)
            .send('The machine that holds this file is offline. Try again soon.\n')
        : reply.code(410).send('The file has changed or is no longer shared. Ask for it to be exported again.\n');
    }
  }

  /** Holds the last chunk back until the hash is known, so a download that completes is the exported content. */
  private async *verified(project: ProjectHandle, artifact: Artifact, signal: AbortSignal): AsyncGenerator<Buffer> {
    const hash = createHash('sha256');
    let bytes = 0;
    for await (const chunk of this.streams.read(project, artifact, { signal })) {
      hash.update(chunk);
      bytes += chunk.length;
      if (bytes >= artifact.bytes && hash.digest('hex') !== artifact.sha256) {
        throw new DomainError('artifact_changed', 'The file changed during the download.', 'Export it again.');
      }
      yield chunk;
    }
  }
}
