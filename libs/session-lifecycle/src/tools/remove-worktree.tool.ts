import { ProjectCatalogue } from '@farhand/projects';
import { removeWorktree } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const spec = defineTool({
  name: 'remove_worktree',
  description:
    'Delete a worktree that work_on_project made, with its caches and checkpoints. Refuses while it has running jobs, uncommitted changes or ignored data. Its branch stays if it has commits.',
  category: 'projects',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: z.strictObject({ discard_changes: z.boolean().default(false) }),
  output: z.object({ removed: z.string(), kept_branch: z.string().optional() }),
});

@Tool(spec)
export class RemoveWorktree {
  constructor(
    private readonly projects: ProjectCatalogue,
    private readonly hub: RunnerHub,
  ) {}

  async run({ discard_changes }: Input<typeof spec>, { project, signal }: ProjectCall): Promise<Output<typeof spec>> {
    const { keptBranch } = await this.hub.call(project, removeWorktree, { discardChanges: discard_changes }, signal);
    await this.projects.refresh(project.runnerKey);
    return { removed: project.id, kept_branch: keptBranch };
  }
}
