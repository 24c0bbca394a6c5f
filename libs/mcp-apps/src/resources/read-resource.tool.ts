import { Goals, viewGoal } from '@farhand/goals';
import { ProjectDirectory } from '@farhand/projects';
import {
  DomainError,
  FollowUp,
  continuation,
  describeFiles,
  isErrorKind,
  readFiles,
  recovery,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, Tool, type ToolCall, defineTool, requireScopes } from '@farhand/tooling';
import { z } from 'zod';
import { parseResourceUri } from './resource-uri.js';

const spec = defineTool({
  name: 'read_webcodex_resource',
  description: 'Read what a webcodex-resource:// URI names, such as one that the user added from the Workbench.',
  category: 'apps',
  listing: 'extended',
  usedByApp: true,
  scopes: ['project:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({ uri: z.string().max(8192) }),
  output: z.looseObject({ kind: z.string(), text: z.string().optional(), suggested_call: FollowUp.optional() }),
});

@Tool(spec)
export class ReadResource {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly goals: Goals,
    private readonly hub: RunnerHub,
  ) {}

  async run(
    { uri }: Input<typeof spec>,
    { principal, signal, maxResultBytes }: ToolCall,
  ): Promise<Output<typeof spec>> {
    const { kind, owner, path } = parseResourceUri(uri);
    if (kind === 'goal') {
      requireScopes(principal, ['communication:read']);
      return { kind, goal: viewGoal(await this.goals.get(principal, owner)) };
    }
    const project = await this.projects.resolve(principal, owner);
    const where = { kind, project: project.id };
    if (kind === 'project') {
      const { name, description, role } = project;
      return {
        ...where,
        name,
        role,
        description: description ?? undefined,
        suggested_call: recovery('project_overview', { project: owner }),
      };
    }
    if (kind === 'artifact') {
      const [file] = await this.hub.call(project, describeFiles, { paths: [path] }, signal);
      const facts = file?.status === 'verified' && {
        file_bytes: file.bytes,
        sha256: file.sha256,
        mime_type: file.mimeType,
      };
      return {
        ...where,
        path,
        status: file?.status,
        ...facts,
        suggested_call: recovery('inspect_project_artifact', { project: owner, path, action: 'export' }),
      };
    }
    const { items } = await this.hub.call(
      project,
      readFiles,
      { items: [{ path }], maxBytes: maxResultBytes - 2000 },
      signal,
    );
    const { output, rest, reason_code: reason = '', error = '' } = items[0] ?? {};
    if (!output) throw new DomainError(isErrorKind(reason) ? reason : 'io_error', error, '');
    return {
      ...where,
      path,
      ...output,
      suggested_call: rest && continuation('read_files', { project: owner, items: [rest] }),
    };
  }
}
