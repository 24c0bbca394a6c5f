import { registerProject } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectHandle, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ProjectCatalogue } from '../project-catalogue.js';
import { ProjectDirectory } from '../project-directory.js';
import { RegisteredProject, describeRegistered, registrationShape, replacedBy } from './registration.js';

const spec = defineTool({
  name: 'register_project',
  description: 'Serve an existing folder on a runner as a project.',
  category: 'projects',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'create',
  target: 'none',
  resumable: true,
  input: z.strictObject(registrationShape),
  output: RegisteredProject,
  subject: ({ id }) => id,
});

@Tool(spec)
export class RegisterProject {
  constructor(
    private readonly runners: RunnerDirectory,
    private readonly catalogue: ProjectCatalogue,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
  ) {}

  /** It changes no file, and the new project has the policy of any that its real folder overlaps. */
  async reach(input: Input<typeof spec>, { principal }: ToolCall): Promise<ProjectHandle[]> {
    const { key } = await this.runners.byClientId(principal, input.client_id);
    return replacedBy(this.projects, principal, key, input);
  }

  async run(
    { client_id, allow_patch, ...entry }: Input<typeof spec>,
    { principal, signal }: ToolCall,
  ): Promise<Output<typeof spec>> {
    const { key } = await this.runners.byClientId(principal, client_id);
    const { id } = await this.hub.callRunner(key, registerProject, { ...entry, allowPatch: allow_patch }, signal);
    return describeRegistered(this.projects, principal, await this.catalogue.adopt(key, id));
  }
}
