import { type Call, Operation, Operations } from '@farhand/admin';
import { Approvals } from '@farhand/approvals';
import { Jobs } from '@farhand/jobs';
import { Decisions, Deliveries, type ReviewCall, Revisions, viewDelivery, viewRevision } from '@farhand/review';
import { Ledger, Messages } from '@farhand/sessions';
import type { SessionDetail, SessionRow, TimelineEntry } from '@farhand/view-models';
import { WorkflowConsole } from '@farhand/workflows';
import { PersonCalls } from './person-calls.js';
import { Rows } from './rows.js';
import { view } from './view.js';

const MAX_JOBS = 200;

@Operations('person')
export class SessionsController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly ledger: Ledger,
    private readonly messages: Messages,
    private readonly decisions: Decisions,
    private readonly revisions: Revisions,
    private readonly deliveries: Deliveries,
    private readonly approvals: Approvals,
    private readonly jobs: Jobs,
    private readonly runs: WorkflowConsole,
    private readonly rows: Rows,
  ) {}

  @Operation({
    action: 'console.session',
    route: 'GET sessions/:session',
    summary: 'A session and its timeline.',
    output: view<SessionDetail>(),
  })
  async one(request: Call<undefined, 'session'>): Promise<SessionDetail> {
    const call = await this.calls.inSession(request);
    const { session, project } = call;
    const [row] = (await this.rows.sessions([session], [project])) as [SessionRow];
    const parked = (await this.approvals.waitingIn([project])).filter(({ sessionId }) => sessionId === session.id);
    return {
      ...row,
      instructions: session.instructions,
      runs: await this.runs.list(request.credential.principal, { sessionId: session.id }),
      approvals: parked.map((approval) => this.rows.approval(approval, [project])),
      ...(await this.timeline(call)),
    };
  }

  private async timeline({
    session: { id },
    project,
  }: ReviewCall): Promise<Pick<SessionDetail, 'timeline' | 'omitted'>> {
    const [events, jobs, jobCount, messages, decisions, approvals, revisions, deliveries] = await Promise.all([
      this.ledger.latest(id),
      this.jobs.latestIn(id, MAX_JOBS),
      this.jobs.countIn(id),
      this.messages.of(id),
      this.decisions.of(id),
      this.approvals.ofSession(id),
      this.revisions.of(id),
      this.deliveries.of(id),
    ]);
    // A call that started a job, left a message or was parked is shown as that.
    const isShownOtherwise = ({ tool, at, durationMs, errorKind }: (typeof events)[number]): boolean =>
      (tool === 'post_session_message' && errorKind === null) ||
      (errorKind === 'approval_pending' &&
        approvals.some((parked) => parked.tool === tool && parked.createdAt <= at + durationMs)) ||
      jobs.some(
        (job) =>
          job.tool === tool &&
          job.tool !== 'work_on_project' &&
          job.createdAt >= at &&
          job.createdAt <= at + durationMs,
      );
    const entries: TimelineEntry[] = [
      ...events
        .filter((event) => !isShownOtherwise(event))
        .map(({ at, actor, tool, subject, errorKind, durationMs }) => ({
          ...{ type: 'call' as const, at, tool, duration_ms: durationMs },
          ...{ actor: actor ?? undefined, subject: subject ?? undefined, error_kind: errorKind ?? undefined },
        })),
      ...jobs.map((job) => ({ type: 'job' as const, at: job.createdAt, job: this.rows.job(job, [project]) })),
      ...messages.map(({ createdAt, author, kind, text, byPerson, delivery, resolved }) => ({
        ...{ type: 'message' as const, at: createdAt, actor: author, kind, text, resolved },
        ...{ by_person: byPerson, delivery: delivery ?? undefined },
      })),
      ...revisions.map((revision) => ({
        type: 'revision' as const,
        at: revision.createdAt,
        revision: viewRevision(revision),
      })),
      ...decisions.map(({ decidedAt: at, reviewer: actor, verdict, revision }) => ({
        ...{ type: 'decision' as const, at, actor, verdict },
        revision: revision ?? undefined,
      })),
      ...deliveries.flatMap(({ progress }) =>
        progress
          ? { type: 'delivery' as const, at: progress.at, actor: progress.by, delivery: viewDelivery(progress) }
          : [],
      ),
      ...(await Promise.all(
        approvals.map(async (parked) => ({
          type: 'approval' as const,
          at: parked.createdAt,
          approval: await this.rows.answered(parked, [project]),
        })),
      )),
    ];
    const omitted = { calls: (events.at(-1)?.number ?? 0) - events.length, jobs: Math.max(0, jobCount - jobs.length) };
    return { timeline: entries.sort((a, b) => a.at - b.at).reverse(), omitted };
  }
}
