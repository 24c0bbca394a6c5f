import { FollowUp, continuation } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Sha256 } from '../../files/arguments.js';
import { InspectProjectArtifact } from '../tools/inspect-project-artifact.tool.js';

const Length = clamped(1, 65_536).optional();

const spec = defineTool({
  name: 'read_project_artifact_chunk',
  aliases: ['read_project_artifact'],
  description: "The older form of inspect_project_artifact's inspect: a range of a file's bytes as base64.",
  category: 'artifacts',
  listing: 'hidden',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    path: ProjectPath,
    encoding: z.enum(['base64']).optional(),
    offset: z.int().min(0).default(0),
    length: Length,
    max_bytes: Length.describe('An older name for length'),
    expected_sha256: Sha256.optional(),
  }),
  output: z.object({
    path: z.string(),
    mime_type: z.string().optional(),
    file_bytes: z.int().optional(),
    sha256: z.string().optional(),
    offset: z.int(),
    bytes_returned: z.int(),
    content_base64: z.string(),
    next_offset: z.int(),
    truncated: z.boolean(),
    eof: z.boolean(),
    suggested_call: FollowUp.optional(),
  }),
  subject: ({ path }) => path,
});

@Tool(spec)
export class ReadProjectArtifactChunk {
  constructor(private readonly inspector: InspectProjectArtifact) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { path, offset, length = input.max_bytes, expected_sha256 } = input;
    const page = await this.inspector.run({ path, action: 'inspect', offset, length, expected_sha256 }, call);
    const { content_base64 = '', sha256 } = page;
    const bytes_returned = Buffer.byteLength(content_base64, 'base64');
    const [next_offset, eof] = [offset + bytes_returned, page.next_offset === undefined];
    const rest = { ...call.selector, path, offset: next_offset, length, expected_sha256: sha256 };
    return {
      ...page,
      ...{ file_bytes: page.bytes, offset, bytes_returned, content_base64, next_offset, truncated: !eof, eof },
      suggested_call: eof ? undefined : continuation(spec.name, rest),
    };
  }
}
