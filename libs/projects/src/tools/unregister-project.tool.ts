import { DomainError, recovery, unregisterProject } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ProjectCatalogue } from '../project-catalogue.js';
import { ProjectDirectory } from '../project-directory.js';

const spec = defineTool({
  name: 'unregister_project',
  description:
    'Stop serving a project that a tool registered. No file is deleted. list_projects with project gives the revision.',
  category: 'projects',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  role: 'maintainer',
  input: z.strictObject({ expected_revision: z.string().max(128) }),
  output: z.object({ unregistered: z.string() }),
});

@Tool(spec)
export class UnregisterProject {
  constructor(
    private readonly catalogue: ProjectCatalogue,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
  ) {}

  async run({ expected_revision }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { id, localId, root, runnerKey, revision } = await this.projects.byKey(call.principal, call.project.key);
    if (revision !== expected_revision) {
      throw new DomainError(
        'stale_project_revision',
        `${id} is not at that revision.`,
        'Look at it again before you remove it.',
        {
          details: { suggested_call: recovery('list_projects', { project: id }) },
        },
      );
    }
    await this.hub.callRunner(runnerKey, unregisterProject, { id: localId, root }, call.signal);
    await this.catalogue.refresh(runnerKey);
    return { unregistered: id };
  }
}
