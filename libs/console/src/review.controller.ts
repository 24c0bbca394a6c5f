import { type Call, IsWholeNumber, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { plural } from '@farhand/protocol';
import { Acceptance, Comments, Decisions } from '@farhand/review';
import { ActivityFeed } from '@farhand/tooling';
import {
  ArrayMaxSize,
  ArrayNotEmpty,
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsString,
  Matches,
  MaxLength,
} from 'class-validator';
import { type OnRevision, PersonCalls } from './person-calls.js';

const MAX_LINE = 2 ** 30;

class NewComment {
  @MaxLength(4096) @IsString() path!: string;
  @IsIn(['before', 'after']) side!: 'before' | 'after';
  @IsWholeNumber(1, MAX_LINE) line!: number;
  @IsWholeNumber(1, MAX_LINE) end_line!: number;
  @MaxLength(400) @IsString() quote!: string;
  @Matches(/\S/, { message: '$property is empty' }) @MaxLength(4000) @IsString() text!: string;
}

class Accepting {
  @MayBeLeftOut() @IsInt({ each: true }) @IsArray() left_out?: number[];
  @MayBeLeftOut() @IsBoolean() holds_no_secret?: boolean;
}

class Clearing {
  @IsString({ each: true }) @ArrayMaxSize(500) @ArrayNotEmpty() @IsArray() keys!: string[];
}

class Requesting {
  @MayBeLeftOut() @MaxLength(8000) @IsString() message?: string;
}

/** Judging a revision. */
@Operations('person')
export class ReviewController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly acceptance: Acceptance,
    private readonly comments: Comments,
    private readonly decisions: Decisions,
    private readonly activity: ActivityFeed,
  ) {}

  @Operation({
    action: 'review.comment',
    route: 'POST sessions/:session/revisions/:number/comments',
    summary: 'Draft a comment.',
    input: NewComment,
  })
  async comment(request: OnRevision<NewComment>): Promise<void> {
    const { path, side, line, end_line, quote, text } = request.input;
    await this.comments.draft(
      ...(await this.calls.onRevision(request)),
      { path, side, line, end_line, quote },
      text.trim(),
    );
  }

  @Operation({
    action: 'review.discard_comment',
    route: 'DELETE sessions/:session/comments/:comment',
    summary: 'Discard a draft.',
  })
  async discard(request: Call<undefined, 'session' | 'comment'>): Promise<void> {
    await this.comments.discard(await this.calls.inSession(request), request.params.comment);
  }

  @Operation({
    action: 'review.clear',
    route: 'POST sessions/:session/revisions/:number/clear',
    summary: 'Confirm that changes to tests or checks are intended.',
    input: Clearing,
  })
  async clear(request: OnRevision<Clearing>): Promise<void> {
    const [call, revision] = await this.calls.onRevision(request);
    request.subject.detail = `${revision.fingerprint}: ${await this.acceptance.clear(call, revision, request.input.keys)}`;
  }

  @Operation({
    action: 'review.accept',
    route: 'POST sessions/:session/revisions/:number/accept',
    summary: 'Accept it.',
    input: Accepting,
  })
  async accept(request: OnRevision<Accepting>): Promise<void> {
    const [call, revision] = await this.calls.onRevision(request);
    const { left_out: leftOut, holds_no_secret: holdsNoSecret } = request.input;
    request.subject.detail = [
      request.subject.detail,
      leftOut?.length && `without ${plural(leftOut.length, 'file')}`,
      holdsNoSecret && 'confirming that it holds no real secret',
    ]
      .filter(Boolean)
      .join(', ');
    await this.acceptance.accept(call, revision, { leftOut, holdsNoSecret });
  }

  @Operation({
    action: 'review.request_changes',
    route: 'POST sessions/:session/revisions/:number/request-changes',
    summary: 'Send it back, with the drafted comments.',
    input: Requesting,
  })
  async requestChanges(request: OnRevision<Requesting>): Promise<void> {
    await this.acceptance.requestChanges(...(await this.calls.onRevision(request)), request.input.message);
  }

  @Operation({
    action: 'review.dismiss',
    route: 'POST sessions/:session/revisions/:number/dismiss',
    summary: 'Take it out of the inbox.',
  })
  async dismiss(request: OnRevision): Promise<void> {
    const [call, revision] = await this.calls.onRevision(request);
    await this.decisions.dismiss(call, revision);
    this.activity.touch(call.project.key);
  }
}
