import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ProjectDirectory } from '../project-directory.js';
import { RunnerStatus, describeRunner } from './runner-status.js';

const spec = defineTool({
  name: 'list_agents',
  aliases: ['list_runners'],
  description:
    'List your runners: whether each is online, its version, how its commands are confined, and its projects.',
  category: 'runtime',
  listing: 'extended',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({
    client_id: z.string().max(64).optional(),
    client_ids: z.array(z.string().max(64)).max(8).optional(),
    include_projects: z.boolean().default(true),
    summary_only: z.boolean().default(false),
  }),
  output: z.object({
    agents: z.array(RunnerStatus.extend({ projects: z.array(z.string()).optional() })),
    count: z.int(),
  }),
});

@Tool(spec)
export class ListAgents {
  constructor(
    private readonly runners: RunnerDirectory,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
  ) {}

  async run(
    { client_id, client_ids = [], include_projects, summary_only }: Input<typeof spec>,
    { principal }: ToolCall,
  ): Promise<Output<typeof spec>> {
    const visible = await this.projects.visibleTo(principal);
    const runners = await this.runners.select(principal, visible, client_id ? [client_id, ...client_ids] : client_ids);
    const projects = include_projects && !summary_only ? visible : undefined;
    const agents = runners.map((runner) => ({
      ...describeRunner(runner, this.hub.isOnline(runner.key), summary_only),
      projects: projects?.filter(({ runnerKey }) => runnerKey === runner.key).map(({ localId }) => localId),
    }));
    return { agents, count: agents.length };
  }
}
