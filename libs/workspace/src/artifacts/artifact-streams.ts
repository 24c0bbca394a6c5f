import { Turns } from '@farhand/database';
import {
  ARTIFACT_CHUNK_BYTES,
  type Artifact,
  DomainError,
  type ErrorKind,
  type UploadReceipt,
  type UploadTarget,
  abortUpload,
  appendToUpload,
  beginUpload,
  finishUpload,
  forgetUpload,
  readArtifact,
  sha256Hex,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ProjectHandle, ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

const INTERRUPTIONS: ErrorKind[] = ['timeout', 'agent_offline', 'outcome_unknown'];

/** The bytes of a file from an offset to its end, in pieces of at most a chunk. */
type Source = (offset: number) => AsyncIterable<Buffer> | Iterable<Buffer>;

/** Moves files to and from runners a chunk at a time. The next chunk is asked for only once the last is taken. */
@Injectable()
export class ArtifactStreams {
  private readonly turns = new Turns();

  constructor(private readonly hub: RunnerHub) {}

  async *read(
    project: ProjectHandle,
    { path, stamp, bytes }: Artifact,
    { start = 0, end = bytes, signal }: { start?: number; end?: number; signal?: AbortSignal },
  ): AsyncGenerator<Buffer> {
    for (let offset = start; offset < end; offset += ARTIFACT_CHUNK_BYTES) {
      const length = Math.min(ARTIFACT_CHUNK_BYTES, end - offset);
      const { base64 } = await this.hub.call(project, readArtifact, { path, stamp, offset, length }, signal);
      yield Buffer.from(base64, 'base64');
    }
  }

  /**
   * Writes a whole file, or nothing. The upload is named after its content and target, so a call that ran out of time
   * or lost its link leaves its chunks, or its receipt, for the same call, made again, to go on from.
   */
  write(
    project: ProjectHandle,
    target: Required<UploadTarget>,
    source: Source,
    call: ToolCall,
  ): Promise<UploadReceipt> {
    const uploadId = sha256Hex(JSON.stringify([project.key, target])).slice(0, 32);
    // The first of two equal calls would otherwise end the upload that the second is still sending to.
    return this.turns.take([uploadId], () => this.upload(uploadId, project, target, source, call));
  }

  private async upload(
    uploadId: string,
    project: ProjectHandle,
    target: Required<UploadTarget>,
    source: Source,
    { signal, evidenceSession, isAwaited }: ToolCall,
  ): Promise<UploadReceipt> {
    // A transfer's session may be on its source, and can undo nothing in another project.
    const sessionId = evidenceSession?.projectKey === project.key ? evidenceSession.id : undefined;
    const name = { uploadId, path: target.path };
    let offset = 0;
    let isSent = false;
    try {
      offset = (await this.hub.call(project, beginUpload, { ...target, uploadId }, signal)).receivedBytes;
      for await (const chunk of source(offset)) {
        await this.hub.call(project, appendToUpload, { ...name, offset, base64: chunk.toString('base64') }, signal);
        offset += chunk.length;
      }
      isSent = true;
      const receipt = await this.hub.call(project, finishUpload, { ...name, sessionId }, signal);
      // A caller that has hung up needs the receipt for its repeat. The runner drops one by itself in a day.
      if (isAwaited()) await this.hub.call(project, forgetUpload, name, signal).catch(() => undefined);
      return receipt;
    } catch (error) {
      if (error instanceof DomainError && INTERRUPTIONS.includes(error.kind)) {
        if (isSent || (offset === 0 && error.kind === 'agent_offline')) throw error;
        throw new DomainError(
          signal.aborted ? 'timeout' : 'agent_offline',
          `${signal.aborted ? 'Time ran out' : 'A runner went offline'} after ${offset} of ${target.expectedBytes} bytes.`,
          'Nothing is written yet. Make the same call again, and it goes on from there.',
        );
      }
      // Should this fail too, the runner drops the upload by itself in a day.
      await this.hub.call(project, abortUpload, name, signal).catch(() => undefined);
      throw error;
    }
  }
}
