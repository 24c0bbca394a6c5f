import { createProject, locateRoot } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectHandle, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ProjectCatalogue } from '../project-catalogue.js';
import { ProjectDirectory } from '../project-directory.js';
import { RegisteredProject, describeRegistered, registrationShape, replacedBy } from './registration.js';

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

  /** A folder made inside a project is a change to that project, by whichever link it is named. */
  async reach(
    { client_id, path, ...entry }: Input<typeof spec>,
    { principal, signal }: ToolCall,
  ): Promise<ProjectHandle[]> {
    const { key } = await this.runners.byClientId(principal, client_id);
    const folder = await this.hub.callRunner(key, locateRoot, { path }, signal);
    const around = await this.projects.holding(principal, key, folder.root);
    const replaced = await replacedBy(this.projects, principal, key, entry);
    return [...around, ...replaced.filter((project) => !around.some((other) => other.key === project.key))];
  }

  async run(input: Input<typeof spec>, { principal, signal }: ToolCall): Promise<Output<typeof spec>> {
    const { client_id, allow_patch: allowPatch, git_init: gitInit, adopt_existing_empty: adoptEmpty, ...entry } = input;
    const { key } = await this.runners.byClientId(principal, client_id);
    const { id } = await this.hub.callRunner(key, createProject, { ...entry, allowPatch, gitInit, adoptEmpty }, signal);
    return describeRegistered(this.projects, principal, await this.catalogue.adopt(key, id));
  }
}
