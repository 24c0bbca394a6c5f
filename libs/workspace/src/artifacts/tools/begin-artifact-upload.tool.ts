import { ARTIFACT_CHUNK_BYTES, MAX_ARTIFACT_BYTES, beginUpload, newId } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { Sha256 } from '../../files/arguments.js';
import { MimeTypeHint, Overwrite } from '../arguments.js';

const spec = defineTool({
  name: 'begin_artifact_upload',
  aliases: ['artifact_upload_begin'],
  description:
    'Start uploading a file of up to 256 MiB. Send it with upload_artifact_chunk; it appears in the project at finish_artifact_upload.',
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'create',
  target: 'project',
  input: z.strictObject({
    path: ProjectPath,
    expected_bytes: z.int().min(0).max(MAX_ARTIFACT_BYTES).optional(),
    expected_sha256: Sha256.optional(),
    overwrite: Overwrite,
    mime_type: rare(MimeTypeHint),
  }),
  output: z.object({ upload_id: z.string(), next_offset: z.int(), max_chunk_bytes: z.int() }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class BeginArtifactUpload {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { path, overwrite, expected_bytes: expectedBytes, expected_sha256: expectedSha256 } = input;
    const upload = { uploadId: newId('wc_upload_'), path, overwrite, expectedBytes, expectedSha256 };
    const { receivedBytes } = await this.hub.call(call.project, beginUpload, upload, call.signal);
    return { upload_id: upload.uploadId, next_offset: receivedBytes, max_chunk_bytes: ARTIFACT_CHUNK_BYTES };
  }
}
