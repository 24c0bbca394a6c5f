import { type Call, IsLine, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { Policies } from '@farhand/approvals';
import { AgentWork } from '@farhand/audit';
import { Users } from '@farhand/identity';
import { ProjectCatalogue } from '@farhand/projects';
import { DomainError, acceptChanges, commitAccepted, slug } from '@farhand/protocol';
import { type Decision, Decisions } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { WorkResults } from '@farhand/session-lifecycle';
import { Messages } from '@farhand/sessions';
import { Activity, isAtLeast, requireRole } from '@farhand/tooling';
import type { DiffView, Review, Undone } from '@farhand/view-models';
import { StreamableFile } from '@nestjs/common';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsString, Matches, MaxLength } from 'class-validator';
import { type InSession, PersonCalls, objectionTo } from './person-calls.js';
import { view } from './view.js';

const PAGE_DIFF_BYTES = 400 * 1024;
const FILE_DIFF_BYTES = 4 * 1024 * 1024;

class Seen {
  @Matches(/^[\da-f]{40}$/) fingerprint!: string;
}

class Words extends Seen {
  @Matches(/\S/, { message: '$property is empty' }) @MaxLength(8000) @IsString() message!: string;
}

class NewCommit extends Words {
  @IsLine(200) branch!: string;
}

class OneFile extends Seen {
  @MaxLength(4096) @IsString() path!: string;
  @MayBeLeftOut() @IsLine(40) sealed_id?: string;
}

class Paths {
  @IsString({ each: true }) @ArrayMaxSize(2) @ArrayNotEmpty() @IsArray() paths!: string[];
}

/** A person's judgement of a session. Each is tied to the fingerprint that was on their page. */
@Operations('person')
export class ReviewController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly results: WorkResults,
    private readonly decisions: Decisions,
    private readonly messages: Messages,
    private readonly policies: Policies,
    private readonly agentWork: AgentWork,
    private readonly catalogue: ProjectCatalogue,
    private readonly users: Users,
    private readonly activity: Activity,
    private readonly hub: RunnerHub,
  ) {}

  @Operation({
    action: 'console.review',
    route: 'GET sessions/:session/review',
    summary: 'The work and its diff.',
    output: view<Review>(),
  })
  async read(request: Call<undefined, 'session'>): Promise<Review> {
    const call = await this.calls.inSession(request);
    const result = await this.results.of(call, call.session);
    const { fingerprint, sealed } = result;
    let diff: DiffView = { sections: [] };
    if (fingerprint) diff = await this.results.liveDiff(call, fingerprint, PAGE_DIFF_BYTES);
    else if (sealed) diff = await this.results.sealedDiff(call, sealed.id, PAGE_DIFF_BYTES);
    const may_act = isAtLeast(call.project.role, 'developer') && !call.session.closed;
    return { result, diff, may_act, cannot_accept: await objectionTo(() => this.requireReviewer(call)) };
  }

  @Operation({
    action: 'console.diff',
    route: 'GET sessions/:session/diff',
    summary: "One file's.",
    input: OneFile,
    output: view<DiffView>(),
  })
  async diff(request: Call<OneFile, 'session'>): Promise<DiffView> {
    const call = await this.calls.inSession(request);
    const { fingerprint, sealed_id, path } = request.input;
    return sealed_id
      ? this.results.sealedDiff(call, sealed_id, FILE_DIFF_BYTES, [path])
      : this.results.liveDiff(call, fingerprint, FILE_DIFF_BYTES, [path]);
  }

  @Operation({
    action: 'review.accept',
    route: 'POST sessions/:session/accept',
    summary: 'Accept the changes.',
    input: Seen,
  })
  async accept(request: Call<Seen, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint } = request.input;
    request.subject.detail = fingerprint;
    await this.requireReviewer(call);
    const kept = await this.hub.call(
      call.project,
      acceptChanges,
      { sessionId: call.session.id, fingerprint },
      call.signal,
    );
    await this.decisions.record(call, { verdict: 'accepted', fingerprint, ...kept });
    this.activity.touch(call.project.key);
  }

  @Operation({
    action: 'review.request_changes',
    route: 'POST sessions/:session/request-changes',
    summary: 'Send them back.',
    input: Words,
  })
  async requestChanges(request: Call<Words, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint, message } = request.input;
    request.subject.detail = fingerprint;
    requireRole(call.project, 'developer');
    if (call.session.closed)
      throw new DomainError(
        'session_closed',
        'That session is closed, so no agent would see this.',
        'Start a new one.',
      );
    const text = `Changes requested: ${message.trim()}`;
    await this.messages.post(call.session.id, call, { kind: 'guidance', text, priority: 'high', requiresAck: true });
    await this.decisions.record(call, { verdict: 'changes_requested', fingerprint });
    this.activity.touch(call.project.key);
  }

  @Operation({
    action: 'review.undo',
    route: 'POST sessions/:session/undo',
    summary: "Undo one file's edits.",
    input: Paths,
    output: view<Undone>(),
  })
  async undo(request: Call<Paths, 'session'>): Promise<Undone> {
    const call = await this.calls.inSession(request);
    const args = { session_id: call.session.id, paths: request.input.paths };
    const undone = (await this.calls.invoke(request, 'undo_session_changes', args)) as unknown as Undone;
    if (undone.reverted.length > 0) {
      const text = `I undid your edits to ${undone.reverted.map(({ path }) => path).join(' and ')}.`;
      await this.messages.post(call.session.id, call, { kind: 'note', text, requiresAck: true });
    }
    return undone;
  }

  @Operation({
    action: 'review.download',
    route: 'GET sessions/:session/patch',
    summary: 'The accepted patch.',
    input: Seen,
    output: ['text/x-diff'],
  })
  async patch(request: Call<Seen, 'session'>): Promise<StreamableFile> {
    const call = await this.calls.inSession(request);
    const decision = await this.acceptance(call, request.input.fingerprint);
    if (!decision.hasPatch)
      throw new DomainError('too_large', 'The patch was over 8 MiB, so it was not kept.', 'Commit it instead.');
    const disposition = `attachment; filename="${slug(call.session.title, 50).toLowerCase() || 'changes'}.patch"`;
    return new StreamableFile(await this.decisions.patchOf(decision), { type: 'text/x-diff', disposition });
  }

  @Operation({
    action: 'review.commit',
    route: 'POST sessions/:session/commit',
    summary: 'Commit what was accepted.',
    input: NewCommit,
  })
  async commit(request: Call<NewCommit, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint, branch, message } = request.input;
    requireRole(call.project, 'developer');
    const decision = await this.acceptance(call, fingerprint);
    const { username: name, email } = await this.users.named(call.principal.name);
    const author = { name, email: email ?? `${name}@farhand.invalid` };
    const order = {
      sessionId: call.session.id,
      fingerprint,
      branch: branch.trim(),
      message: message.replaceAll('\r\n', '\n').trim(),
      author,
    };
    const { commit } = await this.hub.call(call.project, commitAccepted, order, call.signal);
    request.subject.detail = `${order.branch} ${commit}`;
    await this.decisions.noteCommit(decision, order.branch, commit);
    this.activity.touch(call.project.key);
  }

  private async requireReviewer(call: InSession): Promise<void> {
    const { project, session } = call;
    requireRole(project, 'developer');
    if (session.closed)
      throw new DomainError('session_closed', 'That session is closed.', 'Review the work in a new one.');
    if ((await this.policies.inForce(project)).secondPerson && (await this.hadAHand(call)))
      throw new DomainError(
        'permission_denied',
        'This project needs a second person to accept work that your agent may have had a hand in.',
        'Ask another of its developers.',
      );
  }

  /** A session's diff holds whatever changed its folder since it opened, through any session or none. */
  private async hadAHand({ principal, project, session }: InSession): Promise<boolean> {
    if ([session.ownerId, ...session.helperIds].includes(principal.ownerId)) return true;
    return this.agentWork.wasDoneBy(principal.name, await this.catalogue.idsOverlapping(project), session.createdAt);
  }

  /** A later request for changes withdraws it. */
  private async acceptance({ session }: InSession, fingerprint: string): Promise<Decision> {
    const [latest] = await this.decisions.of(session.id, 1);
    if (latest?.verdict === 'accepted' && latest.fingerprint === fingerprint) return latest;
    throw new DomainError('not_found', 'Those changes do not stand accepted.', 'Reload the page.');
  }
}
