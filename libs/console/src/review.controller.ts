import { type Call, IsLine, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { clip, objectionTo, slug } from '@farhand/protocol';
import { Acceptance } from '@farhand/review';
import { WorkResults } from '@farhand/session-lifecycle';
import { Messages } from '@farhand/sessions';
import { isAtLeast } from '@farhand/tooling';
import { ValidationEvidence } from '@farhand/validation';
import type { DiffView, Review, SideBySideView, Undone } from '@farhand/view-models';
import { StreamableFile } from '@nestjs/common';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsString, Matches, MaxLength } from 'class-validator';
import { PersonCalls } from './person-calls.js';
import { view } from './view.js';

const PAGE_DIFF_BYTES = 400 * 1024;
const FILE_DIFF_BYTES = 4 * 1024 * 1024;

class AtFingerprint {
  @Matches(/^[\da-f]{40}$/) fingerprint!: string;
}

class Accepting extends AtFingerprint {
  @MayBeLeftOut() @IsLine(40) not_secret?: string;
}

class Clearing extends AtFingerprint {
  @IsString({ each: true }) @ArrayMaxSize(500) @ArrayNotEmpty() @IsArray() keys!: string[];
}

class WithMessage extends AtFingerprint {
  @Matches(/\S/, { message: '$property is empty' }) @MaxLength(8000) @IsString() message!: string;
}

class NewCommit extends WithMessage {
  @IsLine(200) branch!: string;
}

class AtPath extends AtFingerprint {
  @MaxLength(4096) @IsString() path!: string;
}

class OneFile extends AtPath {
  @MayBeLeftOut() @IsLine(40) sealed_id?: string;
}

class Paths {
  @IsString({ each: true }) @ArrayMaxSize(2) @ArrayNotEmpty() @IsArray() paths!: string[];
}

/** The routes of the review page. */
@Operations('person')
export class ReviewController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly results: WorkResults,
    private readonly acceptance: Acceptance,
    private readonly validation: ValidationEvidence,
    private readonly messages: Messages,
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
    return { result, diff, may_act, cannot_accept: await objectionTo(() => this.acceptance.requireMayAccept(call)) };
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
    action: 'console.side_by_side',
    route: 'GET sessions/:session/side-by-side',
    summary: 'A test or a check, before and after.',
    input: AtPath,
    output: view<SideBySideView>(),
  })
  async sideBySide(request: Call<AtPath, 'session'>): Promise<SideBySideView> {
    return this.validation.sideBySide(
      await this.calls.inSession(request),
      request.input.fingerprint,
      request.input.path,
    );
  }

  @Operation({
    action: 'review.clear',
    route: 'POST sessions/:session/clear',
    summary: 'Confirm that changes to tests or checks are intended.',
    input: Clearing,
  })
  async clear(request: Call<Clearing, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint, keys } = request.input;
    await this.acceptance.requireMayAccept(call);
    const subjects = await this.validation.clear(call, fingerprint, keys);
    request.subject.detail = clip(`${fingerprint}: ${subjects.join('; ')}`, 500);
    const text = `I confirmed your changes to: ${clip(subjects.join('; '), 300)}.`;
    await this.messages.post(call.session.id, call, { kind: 'note', text });
  }

  @Operation({
    action: 'review.accept',
    route: 'POST sessions/:session/accept',
    summary: 'Accept the changes.',
    input: Accepting,
  })
  async accept(request: Call<Accepting, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint, not_secret } = request.input;
    request.subject.detail = not_secret ? `${fingerprint}, confirming that it holds no real secret` : fingerprint;
    await this.acceptance.accept(call, fingerprint, not_secret);
  }

  @Operation({
    action: 'review.request_changes',
    route: 'POST sessions/:session/request-changes',
    summary: 'Send them back.',
    input: WithMessage,
  })
  async requestChanges(request: Call<WithMessage, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint, message } = request.input;
    request.subject.detail = fingerprint;
    await this.acceptance.requestChanges(call, fingerprint, message);
  }

  @Operation({
    action: 'review.undo',
    route: 'POST sessions/:session/undo',
    summary: "Undo the session's changes to one file.",
    input: Paths,
    output: view<Undone>(),
  })
  async undo(request: Call<Paths, 'session'>): Promise<Undone> {
    const call = await this.calls.inSession(request);
    const args = { session_id: call.session.id, paths: request.input.paths };
    const undone = (await this.calls.invoke(request, 'undo_session_changes', args)) as unknown as Undone;
    if (undone.reverted.length > 0) {
      const share = undone.not_undone ? 'some of your changes' : 'your changes';
      const text = `I undid ${share} to ${request.input.paths.join(' and ')}.`;
      await this.messages.post(call.session.id, call, { kind: 'note', text, requiresAck: true });
    }
    return undone;
  }

  @Operation({
    action: 'review.download',
    route: 'GET sessions/:session/patch',
    summary: 'The accepted patch.',
    input: AtFingerprint,
    output: ['text/x-diff'],
  })
  async patch(request: Call<AtFingerprint, 'session'>): Promise<StreamableFile> {
    const call = await this.calls.inSession(request);
    const patch = await this.acceptance.patch(call, request.input.fingerprint);
    const disposition = `attachment; filename="${slug(call.session.title, 50).toLowerCase() || 'changes'}.patch"`;
    return new StreamableFile(patch, { type: 'text/x-diff', disposition });
  }

  @Operation({
    action: 'review.commit',
    route: 'POST sessions/:session/commit',
    summary: 'Commit what was accepted.',
    input: NewCommit,
  })
  async commit(request: Call<NewCommit, 'session'>): Promise<void> {
    const call = await this.calls.inSession(request);
    const { fingerprint, message } = request.input;
    const branch = request.input.branch.trim();
    const commit = await this.acceptance.commit(call, fingerprint, branch, message);
    request.subject.detail = `${branch} ${commit}`;
  }
}
