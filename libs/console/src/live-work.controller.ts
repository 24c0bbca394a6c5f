import { type Call, Operation, Operations } from '@farhand/admin';
import { DomainError } from '@farhand/protocol';
import { requireReviewer, viewRevision } from '@farhand/review';
import { OutputReceipts, RevisionMaker, Standings, WorkResults } from '@farhand/session-lifecycle';
import { Messages } from '@farhand/sessions';
import { ActivityFeed, isAtLeast } from '@farhand/tooling';
import type { DiffView, LiveWork, RevisionRow, Undone } from '@farhand/view-models';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsString, Matches, MaxLength } from 'class-validator';
import { PersonCalls } from './person-calls.js';
import { view } from './view.js';

const PAGE_DIFF_BYTES = 400 * 1024;
const FILE_DIFF_BYTES = 4 * 1024 * 1024;

class OneFile {
  @Matches(/^[\da-f]{40}$/) fingerprint!: string;
  @MaxLength(4096) @IsString() path!: string;
}

class Paths {
  @IsString({ each: true }) @ArrayMaxSize(2) @ArrayNotEmpty() @IsArray() paths!: string[];
}

/** A session's folder as it is now. */
@Operations('person')
export class LiveWorkController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly results: WorkResults,
    private readonly standings: Standings,
    private readonly receipts: OutputReceipts,
    private readonly maker: RevisionMaker,
    private readonly messages: Messages,
    private readonly activity: ActivityFeed,
  ) {}

  @Operation({
    action: 'console.live',
    route: 'GET sessions/:session/live',
    summary: 'The work and its diff.',
    output: view<LiveWork>(),
  })
  async read(request: Call<undefined, 'session'>): Promise<LiveWork> {
    const call = await this.calls.inSession(request);
    const result = await this.results.of(call, call.session);
    const diff = result.fingerprint
      ? await this.results.liveDiff(call, result.fingerprint, PAGE_DIFF_BYTES)
      : { sections: [] };
    return { result, diff, may_act: isAtLeast(call.project.role, 'developer') && !call.session.closed };
  }

  @Operation({
    action: 'console.diff',
    route: 'GET sessions/:session/diff',
    summary: "One file's.",
    input: OneFile,
    output: view<DiffView>(),
  })
  async diff(request: Call<OneFile, 'session'>): Promise<DiffView> {
    const { fingerprint, path } = request.input;
    return this.results.liveDiff(await this.calls.inSession(request), fingerprint, FILE_DIFF_BYTES, [path]);
  }

  @Operation({
    action: 'review.make_revision',
    route: 'POST sessions/:session/revisions',
    summary: 'Make a revision without a finish.',
    output: view<RevisionRow>(),
  })
  async makeRevision(request: Call<undefined, 'session'>): Promise<RevisionRow> {
    const call = await this.calls.inSession(request);
    requireReviewer(call.principal, call.project);
    const standing = await this.standings.observe(call, await this.receipts.recheck(call));
    const revision = await this.maker.make(call, standing);
    if (!revision) {
      const cause =
        standing.obstacleForPerson ??
        (standing.sourceMoved
          ? 'The source is still changing. Try again when it rests.'
          : 'Nothing has changed. Try again once something has.');
      throw new DomainError('not_found', `No revision was made. ${cause}`, '');
    }
    this.activity.touch(call.project.key);
    return viewRevision(revision);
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
}
