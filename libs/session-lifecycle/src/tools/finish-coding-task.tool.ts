import { Jobs } from '@farhand/jobs';
import { DomainError, FollowUp, HygieneFinding, recovery, unlessEmpty } from '@farhand/protocol';
import { DiffReader, ReviewEvidence, Revision } from '@farhand/review';
import { Messages } from '@farhand/sessions';
import { type Input, type Output, type SessionCall, Tool, boundedText, defineTool, rare } from '@farhand/tooling';
import { NeededCheck, ValidationEvidence, ValidationSummary } from '@farhand/validation';
import { z } from 'zod';
import { OutputReceipts, TaskOutputs, viewOutputs } from '../finishing/output-receipts.js';
import { RevisionMaker } from '../finishing/revision-maker.js';
import { type Standing, Standings } from '../finishing/standing.js';
import { Verdict, judge } from '../finishing/verdict.js';
import { ChangesView, JobView, viewChanges, viewJob } from '../finishing/views.js';
import { WorkspaceView, viewWorkspace } from '../opening/workspace-view.js';

const LISTED = 20;
const BESIDE_DIFF_BYTES = 3000;

const included = rare(z.boolean().default(true));

const spec = defineTool({
  name: 'finish_coding_task',
  description:
    'Call last. Shows the diff. ready_for_review only if the needed checks passed on the source as it is now; otherwise gives the calls still needed. summary: what you did, for the reviewer. outputs: files the task was to produce. The session stays open.',
  category: 'sessions',
  listing: 'default',
  scopes: ['runtime:read', 'project:read'],
  effect: 'record',
  target: 'session',
  resumable: true,
  toldOnce: ['for_reviewer', 'failing_before', 'validation', 'workspace', 'hygiene_findings', 'handoff_brief'],
  input: z.strictObject({
    summary: z.string().trim().max(4000).optional(),
    summary_only: z.boolean().default(false),
    outputs: z.array(boundedText(512).min(1)).max(16).optional(),
    answers: rare(
      z
        .array(z.strictObject({ message_id: z.string().max(40), answer: z.string().trim().min(1).max(2000) }))
        .max(100)
        .optional()
        .describe("To a reviewer's comments."),
    ),
    include_diff: rare(z.boolean().optional().describe('By default, only what the session has not been shown.')),
    include_workspace: included,
    include_hygiene: included,
    include_handoff: included,
    include_validation_summary: included,
  }),
  output: Verdict.extend({
    /** Where a person accepts the work. Given once no call is left to make, or where only they can say that a secret is none. */
    review_url: z.string().optional(),
    revision: z.int().optional(),
    sealed_diff_id: z.string().optional(),
    workspace_clean: z.boolean().optional(),
    hygiene_clean: z.boolean().optional(),
    evidence_integrity: z.object({ fingerprint: z.string().optional(), baseline: z.string() }),
    validation: ValidationSummary.omit({ events: true, events_omitted: true })
      .extend({ needed: z.array(NeededCheck).optional() })
      .optional(),
    jobs: z.object({ total: z.int(), active: z.array(JobView).optional() }).optional(),
    tool_failures: z.object({ count: z.int() }).optional(),
    task_outputs: TaskOutputs.optional(),
    workspace: WorkspaceView.optional(),
    hygiene_findings: z.array(HygieneFinding).optional(),
    review_evidence: z.object({ reviewed: z.boolean(), unreviewed_count: z.int().optional() }).optional(),
    changes: ChangesView.extend({ diff: z.string().optional(), diff_continuation: FollowUp.optional() }).optional(),
    handoff_brief: FollowUp.optional(),
  }),
});

type Result = Output<typeof spec>;
type ShownDiff = Pick<NonNullable<Result['changes']>, 'diff' | 'diff_continuation'>;

@Tool(spec)
export class FinishCodingTask {
  constructor(
    private readonly standings: Standings,
    private readonly receipts: OutputReceipts,
    private readonly maker: RevisionMaker,
    private readonly diffs: DiffReader,
    private readonly review: ReviewEvidence,
    private readonly validation: ValidationEvidence,
    private readonly messages: Messages,
    private readonly jobs: Jobs,
  ) {}

  async run(input: Input<typeof spec>, call: SessionCall): Promise<Result> {
    for (const { message_id, answer } of input.answers ?? [])
      await this.messages.answer(call.session.id, call, message_id, answer);
    const outputs = await this.receipts.take(call, [...new Set(input.outputs)]);
    const standing = await this.standings.observe(call, outputs);
    const diff = input.summary_only ? undefined : await this.showDiff(call, standing, input.include_diff);
    const revision = await this.revise(call, standing, input.summary === '' ? undefined : input.summary);
    const { workspace, hygiene, changes, validation, jobs, events } = standing;
    const active = jobs.filter((job) => !job.isFinished).slice(0, LISTED);
    const jobCount = input.summary_only && active.length === 0 ? 0 : await this.jobs.countIn(call.session.id);
    const failures = events.filter(({ errorKind }) => errorKind !== null).length;
    const needed = unlessEmpty(validation.needed);
    const verdict = judge(standing, call.selector);
    const unblocked = verdict.task_outcome.blocking ? undefined : revision;
    const isForPerson = Boolean(standing.leaks?.total) || (unblocked && !verdict.suggested_next_actions);
    return {
      ...verdict,
      review_url: isForPerson ? `${call.publicUrl}/console/sessions/${call.session.id}` : undefined,
      revision: revision?.number,
      sealed_diff_id: revision?.id,
      workspace_clean: workspace?.isRepository ? workspace.status === 'clean' : undefined,
      hygiene_clean:
        hygiene && hygiene.unavailable === undefined ? hygiene.total === 0 && !standing.leaks?.total : undefined,
      evidence_integrity: { fingerprint: changes?.fingerprint, baseline: changes?.baseline.state ?? 'unknown' },
      validation: input.include_validation_summary
        ? { ...(await this.validation.summary(call.session.id, 0)), needed }
        : undefined,
      jobs:
        jobCount > 0
          ? { total: jobCount, active: unlessEmpty(active.map((job) => viewJob(job, this.jobs))) }
          : undefined,
      tool_failures: failures > 0 ? { count: failures } : undefined,
      task_outputs: outputs && viewOutputs(outputs),
      ...(!input.summary_only && this.details(input, call, standing, revision, diff)),
    };
  }

  /** A revision that cannot be made leaves the verdict without its proof, so the standing says why. */
  private async revise(call: SessionCall, standing: Standing, summary?: string): Promise<Revision | undefined> {
    try {
      return await this.maker.make(call, standing, summary);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      if (error.kind === 'snapshot_changed') standing.sourceMoved = true;
      else standing.unobserved = `No revision could be made. ${error.explanation}`;
      return undefined;
    }
  }

  private details(
    input: Input<typeof spec>,
    call: SessionCall,
    standing: Standing,
    revision?: Revision,
    diff?: ShownDiff,
  ): Partial<Result> {
    const { workspace, hygiene, changes, review } = standing;
    const listed = changes && viewChanges(revision?.changes ?? changes, LISTED);
    return {
      workspace:
        input.include_workspace && workspace?.isRepository ? viewWorkspace(workspace, listed?.files) : undefined,
      hygiene_findings: input.include_hygiene && hygiene?.total ? hygiene.findings.slice(0, LISTED) : undefined,
      review_evidence: review && {
        reviewed: review.reviewed,
        unreviewed_count: review.unreviewedPaths.length || undefined,
      },
      changes: listed && { ...listed, ...diff },
      handoff_brief: input.include_handoff ? recovery('read_session_handoff', call.selector) : undefined,
    };
  }

  /** What it delivers counts as reviewed, so it brings the standing up to date. */
  private async showDiff(call: SessionCall, standing: Standing, isAsked?: boolean): Promise<ShownDiff | undefined> {
    const { changes, review } = standing;
    if (!changes?.total || !(isAsked ?? !review?.reviewed) || judge(standing, {}).task_outcome.blocking)
      return undefined;
    const input = { since: 'session', include_diff: true, ...(!isAsked && review?.rest) };
    const query = {
      tool: 'show_changes',
      input,
      scope: { kind: 'session', sessionId: call.session.id },
      withText: true,
    } as const;
    try {
      const { output } = await this.diffs.read(call, { ...query, reservedBytes: BESIDE_DIFF_BYTES });
      standing.review = await this.review.assess(call, changes);
      standing.review.nextCall &&= output.continuation ?? standing.review.nextCall;
      return { diff: output.diff, diff_continuation: output.continuation };
    } catch (error) {
      // The verdict then asks for the diff.
      if (error instanceof DomainError) return undefined;
      throw error;
    }
  }
}
