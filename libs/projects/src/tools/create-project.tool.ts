import { createProject } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectHandle, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { holds } from '../folders.js';
import { ProjectCatalogue } from '../project-catalogue.js';
import { ProjectDirectory } from '../project-directory.js';
import { RegisteredProject, describeRegistered, registrationShape } from './registration.js';

const spec = defineTool({
  name: 'create_project',
  description:
    'Make a new folder on a runner and serve it as a project. The basic template adds a README. A folder that has files is refused.',
  category: 'projects',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'create',
  target: 'none',
  input: z.strictObject({
    ...registrationShape,
    template: z.enum(['empty', 'basic']).default('empty'),
    git_init: z.boolean().default(false),
    adopt_existing_empty: z.boolean().default(false),
  }),
  output: RegisteredProject,
  subject: ({ id }) => id,
});

@Tool(spec)
export class CreateProject {
  constructor(
    private readonly runners: RunnerDirectory,
    private readonly catalogue: ProjectCatalogue,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
  ) {}

  /** A folder made inside a project is a change to that project. */
  async reach({ client_id, path }: Input<typeof spec>, { principal }: ToolCall): Promise<ProjectHandle[]> {
    const { key } = await this.runners.byClientId(principal, client_id);
    const projects = await this.projects.visibleTo(principal);
    return projects.filter(({ runnerKey, root }) => runnerKey === key && holds(root, path));
  }

  async run(input: Input<typeof spec>, { principal, signal }: ToolCall): Promise<Output<typeof spec>> {
    const { client_id, allow_patch: allowPatch, git_init: gitInit, adopt_existing_empty: adoptEmpty, ...entry } = input;
    const { key } = await this.runners.byClientId(principal, client_id);
    const { id } = await this.hub.callRunner(key, createProject, { ...entry, allowPatch, gitInit, adoptEmpty }, signal);
    return describeRegistered(this.projects, principal, await this.catalogue.adopt(key, id));
  }
}
