import { Jobs, jobIdOf } from '@farhand/jobs';
import { DomainError, FollowUp, continuation } from '@farhand/protocol';
import {
  type Background,
  type Input,
  type Output,
  type ProjectCall,
  Tool,
  type ToolCall,
  clamped,
  defineTool,
} from '@farhand/tooling';
import { z } from 'zod';
import { Id, WRITES } from '../../arguments.js';
import { Attempts } from '../attempts.js';
import { CodingRuns } from '../coding-runs.js';
import { AttemptView } from '../task-views.js';

const Run = AttemptView.extend({ continuation: FollowUp.optional() });

function withWait(attempt: AttemptView): z.input<typeof Run> {
  const { state, job_id } = attempt;
  const wait = { job_ids: [job_id], mode: 'all', wait_secs: 20 };
  return {
    ...attempt,
    continuation: state === 'active' && job_id ? continuation('wait_for_job_readiness', wait) : undefined,
  };
}

const start = defineTool({
  ...WRITES,
  name: 'start_agent_task_coding_run',
  description:
    "Hand an attempt to a coding agent from the runner's configuration, which runs as a job and decides the outcome. Safe to repeat.",
  scopes: [...WRITES.scopes, 'job:run'],
  effect: 'command',
  target: 'project',
  resumable: true,
  input: z.strictObject({ attempt_ref: Id, provider_id: Id, timeout_secs: clamped(1, 3600).default(300) }),
  output: Run,
  subject: ({ provider_id }) => provider_id,
});

@Tool(start)
export class StartCodingRun {
  constructor(private readonly runs: CodingRuns) {}

  background({ attempt_ref }: Input<typeof start>, call: ProjectCall): Promise<Background> {
    return this.runs.briefOf(call, attempt_ref);
  }

  async run(
    { attempt_ref, provider_id, timeout_secs }: Input<typeof start>,
    call: ProjectCall,
  ): Promise<Output<typeof start>> {
    return withWait(await this.runs.start(call, attempt_ref, provider_id, timeout_secs));
  }
}

const reconcile = defineTool({
  ...WRITES,
  name: 'reconcile_agent_task_coding_run',
  description: "Learn what became of an attempt's coding run. It starts nothing.",
  input: z.strictObject({ task_id: Id, attempt_id: Id }),
  output: Run.extend({ job_status: z.string() }),
});

@Tool(reconcile)
export class ReconcileCodingRun {
  constructor(
    private readonly attempts: Attempts,
    private readonly jobs: Jobs,
  ) {}

  async run(
    { task_id, attempt_id }: Input<typeof reconcile>,
    { principal }: ToolCall,
  ): Promise<Output<typeof reconcile>> {
    const attempt = await this.attempts.find(principal, attempt_id);
    if (attempt.taskId !== task_id)
      throw new DomainError('attempt_not_found', 'That attempt is of another task.', "read_agent_task gives a task's.");
    const job = await this.jobs.find(jobIdOf(attempt));
    const view = await this.attempts.describe(principal, attempt.id);
    return job
      ? { ...withWait(view), job_status: this.jobs.statusOf(job) }
      : { ...view, job_id: undefined, job_status: 'not_started' };
  }
}
