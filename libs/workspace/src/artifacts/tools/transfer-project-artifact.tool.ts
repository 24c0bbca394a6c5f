import { DomainError, openArtifact } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import {
  type Input,
  type Output,
  ProjectAccess,
  type ProjectHandle,
  ProjectPath,
  Tool,
  type ToolCall,
  defineTool,
  requireRole,
} from '@farhand/tooling';
import { z } from 'zod';
import { Overwrite, Written, written } from '../arguments.js';
import { ArtifactStreams } from '../artifact-streams.js';

const ProjectSelector = z.string().min(1).max(200);

const spec = defineTool({
  name: 'transfer_project_artifact',
  description:
    'Copy one file of any type, up to 256 MiB, within a project or to another, on any runner. Its bytes stay out of the conversation.',
  category: 'artifacts',
  listing: 'extended',
  scopes: ['project:read', 'project:write'],
  effect: 'edit',
  target: 'optional',
  // The session may be on the source. It is the destination that takes a developer.
  role: 'viewer',
  input: z.strictObject({
    source_project: ProjectSelector,
    source_path: ProjectPath,
    destination_project: ProjectSelector,
    destination_path: ProjectPath,
    overwrite: Overwrite,
  }),
  output: Written.omit({ path: true, mime_type: true }),
  subject: (input) => `${input.source_path} to ${input.destination_path} in ${input.destination_project}`,
});

@Tool(spec)
export class TransferProjectArtifact {
  constructor(
    private readonly projects: ProjectAccess,
    private readonly hub: RunnerHub,
    private readonly streams: ArtifactStreams,
  ) {}

  async reach(input: Input<typeof spec>, call: ToolCall): Promise<ProjectHandle[]> {
    const destination = await this.projects.resolve(call.principal, input.destination_project);
    call.report({ destination });
    requireRole(destination, 'developer');
    return [destination];
  }

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { principal, signal } = call;
    const from = await this.projects.resolve(principal, input.source_project);
    const to = await this.projects.resolve(principal, input.destination_project);
    const source = await this.hub.call(from, openArtifact, { path: input.source_path }, signal);
    const isBeyondUndo = call.evidenceSession !== undefined && call.evidenceSession.projectKey !== to.key;
    const target = {
      path: input.destination_path,
      overwrite: input.overwrite && !isBeyondUndo,
      executable: source.executable,
      expectedBytes: source.bytes,
      expectedSha256: source.sha256,
    };
    const receipt = this.streams.write(to, target, (start) => this.streams.read(from, source, { start, signal }), call);
    return written(
      await receipt.catch((error: unknown) => {
        if (!isBeyondUndo || !(error instanceof DomainError) || error.kind !== 'already_exists') throw error;
        const next = 'Choose another path, or overwrite it from a session on the destination, which can undo that.';
        throw new DomainError(error.kind, error.message, next);
      }),
    );
  }
}
