import { ARTIFACT_CHUNK_BYTES, MAX_ARTIFACT_BYTES, appendToUpload } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { decodeBase64, uploadName } from '../arguments.js';

const spec = defineTool({
  name: 'upload_artifact_chunk',
  aliases: ['artifact_upload_chunk'],
  description:
    'Add up to 1 MiB to an upload at a byte offset. Safe to repeat; an empty chunk at offset 0 tells where to resume.',
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'create',
  target: 'project',
  resumable: true,
  input: z.strictObject({ ...uploadName, offset: z.int().min(0).max(MAX_ARTIFACT_BYTES), content_base64: z.string() }),
  output: z.object({ next_offset: z.int() }),
  subject: ({ path, offset }) => `${path} at ${offset}`,
});

@Tool(spec)
export class UploadArtifactChunk {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { path, upload_id: uploadId, offset } = input;
    const base64 = decodeBase64(input.content_base64, ARTIFACT_CHUNK_BYTES, 'Send smaller chunks.').toString('base64');
    const progress = await this.hub.call(call.project, appendToUpload, { uploadId, path, offset, base64 }, call.signal);
    return { next_offset: progress.receivedBytes };
  }
}
