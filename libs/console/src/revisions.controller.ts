import { type Call, FromText, IsWholeNumber, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { SCREENSHOT_TYPE, objectionTo } from '@farhand/protocol';
import {
  Acceptance,
  Comments,
  Decisions,
  Deliveries,
  Revision,
  RevisionReader,
  RevisionTexts,
  Revisions,
  Screenshots,
  viewDecision,
  viewDelivery,
  viewRevision,
} from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import { isAtLeast } from '@farhand/tooling';
import type { FileTextView, Review, RevisionDetail, RevisionFiles, SideBySideView } from '@farhand/view-models';
import { StreamableFile } from '@nestjs/common';
import { IsString, MaxLength } from 'class-validator';
import { type OnRevision, PersonCalls } from './person-calls.js';
import { view } from './view.js';

class Since {
  @MayBeLeftOut() @FromText(Number) @IsWholeNumber(1, 2 ** 30) since?: number;
}

class OneFile extends Since {
  @MaxLength(4096) @IsString() path!: string;
}

/** Reading revisions. None of it asks the runner. */
@Operations('person')
export class RevisionsController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly revisions: Revisions,
    private readonly reader: RevisionReader,
    private readonly texts: RevisionTexts,
    private readonly screenshots: Screenshots,
    private readonly comments: Comments,
    private readonly decisions: Decisions,
    private readonly deliveries: Deliveries,
    private readonly acceptance: Acceptance,
    private readonly hub: RunnerHub,
  ) {}

  @Operation({
    action: 'console.review',
    route: 'GET sessions/:session/review',
    summary: 'Its revisions.',
    output: view<Review>(),
  })
  async list(request: Call<undefined, 'session'>): Promise<Review> {
    const call = await this.calls.inSession(request);
    const { session, project, principal } = call;
    const [revisions, decisions] = await Promise.all([this.revisions.of(session.id), this.decisions.of(session.id)]);
    return {
      revisions: revisions.map(viewRevision),
      last_judged: decisions.find(({ reviewer }) => reviewer === principal.name)?.revision ?? undefined,
      is_in_inbox: await this.decisions.isWaiting(session.id),
      is_online: this.hub.isOnline(project.runnerKey),
      may_act: isAtLeast(project.role, 'developer'),
      cannot_accept: await objectionTo(() => this.acceptance.requireMayAccept(call)),
    };
  }

  @Operation({
    action: 'console.revision',
    route: 'GET sessions/:session/revisions/:number',
    summary: 'Its evidence, and what people have made of it.',
    output: view<RevisionDetail>(),
  })
  async one(request: OnRevision): Promise<RevisionDetail> {
    const [call, revision] = await this.calls.onRevision(request);
    const { sessionId, number, summary, evidence, destination } = revision;
    const [[latest], deliveries] = await Promise.all([this.decisions.of(sessionId, 1), this.deliveries.of(sessionId)]);
    const decision = latest?.revision === number ? latest : undefined;
    const delivery = deliveries.find(({ id }) => id === decision?.id);
    return {
      ...viewRevision(revision),
      summary: summary ?? undefined,
      evidence,
      screenshots: await this.screenshots.on(revision),
      destination: destination ?? undefined,
      comments: await this.comments.upTo(call, revision),
      decision: decision && viewDecision(decision),
      awaits_runner: delivery?.isKnown === false && delivery.dueOn !== null,
      problem: delivery?.problem ?? undefined,
      delivery: delivery?.progress ? viewDelivery(delivery.progress) : undefined,
      branch: deliveries.find(({ progress }) => progress?.commit)?.progress?.branch,
    };
  }

  @Operation({
    action: 'console.revision_files',
    route: 'GET sessions/:session/revisions/:number/files',
    summary: 'Its files, with the first diffs.',
    input: Since,
    output: view<RevisionFiles>(),
  })
  async files(request: OnRevision<Since>): Promise<RevisionFiles> {
    return this.reader.files(...(await this.compared(request)));
  }

  @Operation({
    action: 'console.revision_diff',
    route: 'GET sessions/:session/revisions/:number/diff',
    summary: "One file's.",
    input: OneFile,
    output: view<FileTextView>(),
  })
  async diff(request: OnRevision<OneFile>): Promise<FileTextView> {
    return this.reader.text(...(await this.compared(request)), request.input.path);
  }

  @Operation({
    action: 'console.revision_content',
    route: 'GET sessions/:session/revisions/:number/content',
    summary: 'One file, whole.',
    input: OneFile,
    output: view<{ content: string }>(),
  })
  async content(request: OnRevision<OneFile>): Promise<{ content: string }> {
    const [, revision] = await this.calls.onRevision(request);
    return { content: await this.reader.content(revision, request.input.path) };
  }

  @Operation({
    action: 'console.side_by_side',
    route: 'GET sessions/:session/side-by-side/:key',
    summary: 'A test or a check, before and after.',
    output: view<SideBySideView>(),
  })
  async sideBySide(request: Call<undefined, 'session' | 'key'>): Promise<SideBySideView> {
    return this.texts.sideBySide((await this.calls.inSession(request)).session.id, request.params.key);
  }

  @Operation({
    action: 'console.screenshot',
    route: 'GET sessions/:session/screenshots/:key',
    summary: 'A picture on a revision.',
    output: [SCREENSHOT_TYPE],
  })
  async screenshot(request: Call<undefined, 'session' | 'key'>): Promise<StreamableFile> {
    const { session } = await this.calls.inSession(request);
    return new StreamableFile(await this.screenshots.image(session.id, request.params.key), { type: SCREENSHOT_TYPE });
  }

  private async compared(request: OnRevision<Since>): Promise<[Revision, Revision | undefined]> {
    const [, revision] = await this.calls.onRevision(request);
    const { since } = request.input;
    return [revision, since === undefined ? undefined : await this.revisions.numbered(revision.sessionId, since)];
  }
}
