import { ARTIFACT_CHUNK_BYTES, sha256Hex } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { MimeTypeHint, Overwrite, Written, decodeBase64, written } from '../arguments.js';
import { ArtifactStreams } from '../artifact-streams.js';

const MAX_SAVED_BYTES = 10 * 1024 * 1024;

const spec = defineTool({
  name: 'save_project_artifact',
  description: 'Write a binary file of up to 10 MiB from base64. For text, use edit_project_files.',
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({
    path: ProjectPath,
    content_base64: z.string(),
    overwrite: Overwrite,
    mime_type: rare(MimeTypeHint),
  }),
  output: Written,
  subject: ({ path }) => path,
});

@Tool(spec)
export class SaveProjectArtifact {
  constructor(private readonly streams: ArtifactStreams) {}

  async run({ path, content_base64, overwrite }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const content = decodeBase64(content_base64, MAX_SAVED_BYTES, 'Use begin_artifact_upload.');
    const expectedSha256 = sha256Hex(content);
    const target = { path, overwrite, executable: false, expectedBytes: content.length, expectedSha256 };
    return written(await this.streams.write(call.project, target, (start) => chunksOf(content, start), call));
  }
}

function* chunksOf(content: Buffer, start: number): Generator<Buffer> {
  for (let at = start; at < content.length; at += ARTIFACT_CHUNK_BYTES) {
    yield content.subarray(at, at + ARTIFACT_CHUNK_BYTES);
  }
}
