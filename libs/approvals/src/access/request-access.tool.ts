import { Users } from '@farhand/identity';
import { JobAccess } from '@farhand/jobs';
import { Authority } from '@farhand/policies';
import { Access, DomainError, VERSION, checkAccess, joinAccess } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { type Input, type ProjectHandle, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ACCESS_TOOL } from '../approval.entity.js';
import { Approvals } from '../approvals.js';
import { stillWaiting } from '../policy-gate.js';
import { describeAccess } from './describe-access.js';

const spec = defineTool({
  name: ACCESS_TOOL,
  description:
    "Ask the runner's owner for what the sandbox kept from a command: hosts (name or name:port), paths to read or write, env variables, or to run job_id's command unconfined. Ask for the least, and give a reason. With job_id the owner can also grant it for one run.",
  category: 'commands',
  listing: 'extended',
  scopes: ['job:run'],
  // A session that may run no command has nothing to ask for.
  effect: 'command',
  target: 'optional',
  needsNoApproval: true,
  input: z.strictObject({
    job_id: z.string().min(1).max(80).optional(),
    ...Access.shape,
    reason: z.string().max(300).optional(),
  }),
  output: z.object({}),
  subject: describeAccess,
});

/** The key of the runner's file that opens the same without asking. */
const SETTINGS: Record<keyof Access, string> = {
  hosts: 'allowed_hosts',
  read: 'readable_paths',
  write: 'writable_paths',
  env: 'allowed_env',
  unconfined: 'sandbox = "off"',
};

/** It only parks the request, so no way of calling it grants anything. */
@Tool(spec)
export class RequestAccess {
  constructor(
    private readonly approvals: Approvals,
    private readonly jobs: JobAccess,
    private readonly runners: RunnerDirectory,
    private readonly hub: RunnerHub,
    private readonly users: Users,
    private readonly authority: Authority,
  ) {}

  async run({ job_id: selector, reason, ...fields }: Input<typeof spec>, call: ToolCall): Promise<never> {
    this.authority.requireUnrestricted();
    const { job, project = call.project } = selector
      ? await this.jobs.jobToControl(call, selector)
      : { job: undefined, project: undefined };
    const asked = joinAccess(fields);
    if (!project) throw invalid('Nothing names a project.', 'Give job_id, session_id or project.');
    if (Object.keys(asked).length === 0)
      throw invalid('This asks for nothing.', 'Give hosts, read, write, env or unconfined.');
    if (asked.unconfined && !job)
      throw invalid('unconfined is only for one exact command.', 'Run that first, and give its job_id.');
    await this.requireSomeoneToAsk(project, asked);

    const { access, command } = await this.hub.call(
      project,
      checkAccess,
      { access: asked, jobId: job?.id },
      call.signal,
    );
    const args = { job_id: job?.id, ...access, reason };
    const request = { spec, call, args, subject: describeAccess(access), background: () => Promise.resolve(command) };
    throw stillWaiting(await this.approvals.park(request, [project]), call.publicUrl);
  }

  private async requireSomeoneToAsk({ runnerKey }: ProjectHandle, asked: Access): Promise<void> {
    const runner = await this.runners.byKey(runnerKey);
    const keys = Object.entries(SETTINGS).flatMap(([field, key]) => (field in asked ? key : []));
    const byFile = `set ${keys.join(' and ')} under [policy] in the runner's file`;
    if (runner?.facts.mayAsk === undefined) {
      throw new DomainError(
        'agent_capability_unavailable',
        'The runner is too old to take requests for access.',
        `Ask the user to upgrade it to Farhand ${VERSION}, and to ${byFile}, or allow_asking = true.`,
      );
    }
    if (!(await this.users.active(runner.ownerId))) {
      throw new DomainError(
        'permission_denied',
        'The runner came by a shared key, so it has no owner who could sign in and grant this.',
        `Ask the user to ${byFile}.`,
      );
    }
    if (!runner.facts.mayAsk) {
      throw new DomainError(
        'permission_denied',
        'The runner does not take requests for access.',
        `Ask the user to ${byFile}, or allow_asking = true.`,
      );
    }
  }
}

function invalid(cause: string, next: string): DomainError {
  return new DomainError('invalid_arguments', cause, next);
}
