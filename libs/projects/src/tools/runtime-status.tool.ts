import { VERSION } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Input, type Output, Tool, type ToolCall, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { ProjectDirectory } from '../project-directory.js';
import { RunnerStatus, describeRunner } from './runner-status.js';

const spec = defineTool({
  name: 'runtime_status',
  aliases: ['get_runtime_status'],
  description: 'Show which runners are online, and whether their commands are sandboxed or run unconfined as the user.',
  category: 'runtime',
  listing: 'default',
  scopes: ['runtime:read'],
  effect: 'read',
  target: 'none',
  input: z.strictObject({
    client_id: rare(z.string().max(64).optional()),
    compact: rare(z.boolean().default(true)),
    summary_only: rare(z.boolean().default(false)),
  }),
  output: z.object({
    version: z.string(),
    projects: z.object({ count: z.int(), online: z.int() }),
    agents: z.array(RunnerStatus).optional(),
    scopes: z.array(z.string()).readonly().optional(),
  }),
});

@Tool(spec)
export class RuntimeStatus {
  constructor(
    private readonly runners: RunnerDirectory,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
  ) {}

  async run(
    { client_id, compact, summary_only }: Input<typeof spec>,
    { principal }: ToolCall,
  ): Promise<Output<typeof spec>> {
    const visible = await this.projects.visibleTo(principal);
    const runners = await this.runners.select(principal, visible, client_id ? [client_id] : []);
    const keys = new Set(runners.map(({ key }) => key));
    const projects = visible.filter(({ runnerKey }) => keys.has(runnerKey));
    return {
      version: VERSION,
      projects: {
        count: projects.length,
        online: projects.filter(({ runnerKey }) => this.hub.isOnline(runnerKey)).length,
      },
      agents: summary_only
        ? undefined
        : runners.map((runner) => describeRunner(runner, this.hub.isOnline(runner.key), compact)),
      scopes: compact ? undefined : principal.scopes,
    };
  }
}
