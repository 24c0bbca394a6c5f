import { CommandResult, CommandResults, Jobs } from '@farhand/jobs';
import { type ProjectCall, type ToolSpec, checkGuards } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

/** What the declarations of the tools that change named paths have in common. */
export const GIT_COMMAND_TOOL = {
  category: 'review',
  listing: 'extended',
  scopes: ['project:write', 'job:run'],
  effect: 'command',
  target: 'project',
  resumable: true,
} as const;

/** Runs those tools' work as jobs. */
@Injectable()
export class GitCommands {
  constructor(
    private readonly jobs: Jobs,
    private readonly results: CommandResults,
  ) {}

  /** The result always names the job, by which it can be undone. */
  async run(
    spec: ToolSpec,
    summary: string,
    call: ProjectCall,
    dispatch: Parameters<Jobs['start']>[2],
  ): Promise<CommandResult> {
    // Unlike other commands these are known to write, so a session that may not write is held to that.
    if (call.evidenceSession) checkGuards(call.evidenceSession, { ...spec, effect: 'edit' });
    const job = await this.jobs.start(call, { tool: spec.name, summary }, (jobId, owner) =>
      dispatch(jobId, { ...owner, keepsUndo: true }),
    );
    return { ...(await this.results.of(await this.jobs.settle(job, call), call)), job_id: job.id };
  }
}
