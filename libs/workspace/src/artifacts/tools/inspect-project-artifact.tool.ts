import { type Artifact, DomainError, FollowUp, MAX_IMAGE_BYTES, continuation, openArtifact } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, clamped, defineTool } from '@farhand/tooling';
import { basename } from 'node:path/posix';
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { Sha256 } from '../../files/arguments.js';
import { ArtifactLinks } from '../artifact-links.js';
import { ArtifactStreams } from '../artifact-streams.js';

/** As base64, this stays within a result's default budget. */
const DEFAULT_PAGE_BYTES = 16_384;

const spec = defineTool({
  name: 'inspect_project_artifact',
  aliases: ['project_artifact'],
  description:
    'Look at a file of any type. metadata: size, SHA-256, MIME type. inspect: a range of bytes as base64. image: see a PNG, JPEG, GIF or WebP. export: a download link for the user, good for 10 minutes.',
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    path: ProjectPath,
    action: z.enum(['metadata', 'inspect', 'image', 'export']),
    allow_missing: z.boolean().optional().describe('Answer exists=false instead of failing'),
    offset: z.int().min(0).optional(),
    length: clamped(1, 65_536).optional(),
    expected_sha256: Sha256.optional(),
  }),
  output: z.object({
    path: z.string(),
    exists: z.boolean().optional(),
    bytes: z.int().optional(),
    sha256: z.string().optional(),
    mime_type: z.string().optional(),
    content_base64: z.string().optional(),
    next_offset: z.int().optional(),
    suggested_call: FollowUp.optional(),
    url: z.string().optional(),
    expires_at: z.string().optional(),
  }),
  subject: ({ action, path }) => `${action} ${path}`,
});

type Extra = Partial<Output<typeof spec>>;

@Tool(spec)
export class InspectProjectArtifact {
  constructor(
    private readonly hub: RunnerHub,
    private readonly streams: ArtifactStreams,
    private readonly links: ArtifactLinks,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { path, action, allow_missing: mayBeMissing, expected_sha256: expectedSha256 } = input;
    const artifact = await this.hub
      .call(call.project, openArtifact, { path, expectedSha256 }, call.signal)
      .catch((error: unknown) => {
        if (mayBeMissing && error instanceof DomainError && error.kind === 'not_found') return undefined;
        throw error;
      });
    if (!artifact) return { path, exists: false };

    const { bytes, sha256, mimeType } = artifact;
    const metadata = { path: artifact.path, exists: mayBeMissing || undefined, bytes, sha256, mime_type: mimeType };
    if (action === 'inspect') return { ...metadata, ...(await this.page(artifact, input, call)) };
    if (action === 'export') return { ...metadata, ...(await this.export(artifact, call)) };
    if (action === 'image') await this.attachImage(artifact, call);
    return metadata;
  }

  private async page(artifact: Artifact, input: Input<typeof spec>, call: ProjectCall): Promise<Extra> {
    const { offset: start = 0, length = DEFAULT_PAGE_BYTES } = input;
    if (start > artifact.bytes) {
      throw new DomainError('invalid_arguments', `The file ends at ${artifact.bytes} bytes.`, 'Use a smaller offset.');
    }
    const end = Math.min(start + length, artifact.bytes);
    const content = await buffer(this.streams.read(call.project, artifact, { start, end, signal: call.signal }));
    const rest = { ...call.selector, ...input, offset: end, expected_sha256: artifact.sha256 };
    return {
      content_base64: content.toString('base64'),
      ...(end < artifact.bytes && { next_offset: end, suggested_call: continuation(spec.name, rest) }),
    };
  }

  private async attachImage(artifact: Artifact, call: ProjectCall): Promise<void> {
    if (!artifact.isImage) {
      throw new DomainError(
        'not_image',
        'The file is not a PNG, JPEG, GIF or WebP image, whatever its name says.',
        'Convert it with a command, or read an SVG with read_files.',
      );
    }
    if (artifact.bytes > MAX_IMAGE_BYTES) {
      throw new DomainError(
        'too_large',
        `The image has ${artifact.bytes} bytes, and hosts show at most 3.5 MiB.`,
        'Shrink a copy with a command, or export it.',
      );
    }
    const content = await buffer(this.streams.read(call.project, artifact, { signal: call.signal }));
    call.report({ attachments: [{ type: 'image', data: content.toString('base64'), mimeType: artifact.mimeType }] });
  }

  private async export(artifact: Artifact, call: ProjectCall): Promise<Extra> {
    const { path, mimeType, bytes } = artifact;
    const { url, expiresAt } = await this.links.issue(artifact, call);
    call.report({ attachments: [{ type: 'resource_link', uri: url, name: basename(path), mimeType, size: bytes }] });
    return { url, expires_at: new Date(expiresAt).toISOString() };
  }
}
