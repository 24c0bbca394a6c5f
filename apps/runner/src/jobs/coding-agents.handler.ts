import {
  DomainError,
  type InputOf,
  type JobState,
  type OutputOf,
  clip,
  listCodingAgents,
  startCodingAgent,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { JobLauncher } from './job-launcher.js';

/** The owner's `[[coding_agents]]`. A caller chooses one and writes its input, but no word of its command line. */
@Injectable()
export class CodingAgentsHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly launcher: JobLauncher,
  ) {}

  @Handles(listCodingAgents)
  list(): OutputOf<typeof listCodingAgents> {
    return this.config.settings.coding_agents.map(({ id, name = id }) => ({ id, name }));
  }

  @Handles(startCodingAgent)
  async start(input: InputOf<typeof startCodingAgent>, { project }: ProjectRequest): Promise<JobState> {
    const { jobId, owner, providerId, instruction, timeoutSecs } = input;
    const known = await this.launcher.state(jobId);
    if (known) return known;
    const agents = this.config.settings.coding_agents;
    const agent = agents.find(({ id }) => id === providerId);
    if (agent)
      return this.launcher.start(project, {
        jobId,
        owner,
        command: { argv: agent.command },
        stdin: instruction,
        timeoutSecs,
        agent: agent.id,
      });
    throw new DomainError(
      'unknown_provider',
      `The runner has no provider ${JSON.stringify(clip(providerId, 64))}.`,
      agents.length > 0
        ? `It has: ${agents.map(({ id }) => id).join(', ')}.`
        : 'Its owner can add one under [[coding_agents]].',
    );
  }
}
