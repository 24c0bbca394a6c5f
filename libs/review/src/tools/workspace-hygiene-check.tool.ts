import { Jobs } from '@farhand/jobs';
import {
  DomainError,
  HygieneFinding,
  Leak,
  checkHygiene,
  firstThatFit,
  jsonBytes,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { SessionLeaks } from '../session-leaks.js';

const spec = defineTool({
  name: 'workspace_hygiene_check',
  aliases: ['check_workspace_hygiene'],
  description:
    'Find what should not be committed among untracked and staged files: secret-like paths, large files, temporary files and caches. In a session, also credentials that it wrote or committed. Names the jobs that are still running.',
  category: 'review',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ max_findings: clamped(1, 200).default(50), include_tracked: z.boolean().default(false) }),
  output: z.object({
    clean: z.boolean(),
    non_git_project: z.literal(true).optional(),
    findings: z.array(
      z.union([
        HygieneFinding,
        Leak.extend({ kind: z.literal('secret_exposed') }),
        z.object({ kind: z.literal('dirty_worktree'), files: z.int() }),
      ]),
    ),
    findings_omitted: z.int().optional(),
    /** The project's newest, which may yet change files. They leave `clean` as it is. */
    active_jobs: z
      .array(z.object({ job_id: z.string(), status: z.string(), command: z.string().optional() }))
      .optional(),
  }),
});

const FRAME_BYTES = 500;
const MAX_JOBS = 20;

@Tool(spec)
export class WorkspaceHygieneCheck {
  constructor(
    private readonly hub: RunnerHub,
    private readonly leaks: SessionLeaks,
    private readonly jobs: Jobs,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const request = { maxFindings: input.max_findings, includeTracked: input.include_tracked };
    const { project, session, signal } = call;
    const [hygiene, found, jobs] = await Promise.all([
      this.hub.call(project, checkHygiene, request, signal),
      session && this.leaks.find({ ...call, session }).catch(ifRunnerIsOlder),
      this.jobs.inProjects([project], MAX_JOBS, { onlyActive: true }),
    ]);
    const maySeeCommands = call.principal.scopes.includes('runtime:read');
    const active = jobs.map((job) => ({
      job_id: job.id,
      status: this.jobs.statusOf(job),
      command: maySeeCommands ? job.summary : undefined,
    }));
    const leaks = found?.leaks.map((leak) => ({ kind: 'secret_exposed', ...leak }) as const) ?? [];
    if (hygiene.isRepository && hygiene.unavailable)
      throw new DomainError('git_unavailable', hygiene.unavailable, 'Tell the user.');
    const dirty = hygiene.dirtyPaths > 0 ? [{ kind: 'dirty_worktree', files: hygiene.dirtyPaths } as const] : [];
    const findings = firstThatFit(
      [...leaks, ...hygiene.findings, ...dirty].slice(0, input.max_findings),
      call.maxResultBytes - FRAME_BYTES - jsonBytes(active),
    );
    const total = (found?.total ?? 0) + hygiene.total + dirty.length;
    return {
      clean: total === 0,
      non_git_project: hygiene.isRepository ? undefined : true,
      findings,
      findings_omitted: total - findings.length || undefined,
      active_jobs: unlessEmpty(active),
    };
  }
}

function ifRunnerIsOlder(error: unknown): undefined {
  if (error instanceof DomainError && error.kind === 'agent_capability_unavailable') return undefined;
  throw error;
}
