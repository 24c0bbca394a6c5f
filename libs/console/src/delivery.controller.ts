import { IsLine, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { DomainError, clip, findDestination, slug } from '@farhand/protocol';
import { DeliveryWorker, Decisions, Deliveries } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import type { DestinationView } from '@farhand/view-models';
import { StreamableFile } from '@nestjs/common';
import { IsBoolean, IsString, Matches, MaxLength } from 'class-validator';
import { type OnRevision, PersonCalls } from './person-calls.js';
import { view } from './view.js';

class NewDelivery {
  @IsLine(200) branch!: string;
  @Matches(/\S/, { message: '$property is empty' }) @MaxLength(8000) @IsString() message!: string;
  @MayBeLeftOut() @IsLine(2000) push_to?: string;
}

class GoingOn {
  @MayBeLeftOut() @IsBoolean() leave_out?: boolean;
  @MayBeLeftOut() @IsBoolean() anyway?: boolean;
}

/** What becomes of an accepted revision. */
@Operations('person')
export class DeliveryController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly decisions: Decisions,
    private readonly deliveries: Deliveries,
    private readonly worker: DeliveryWorker,
    private readonly hub: RunnerHub,
  ) {}

  @Operation({
    action: 'review.download',
    route: 'GET sessions/:session/revisions/:number/patch',
    summary: 'The accepted patch.',
    output: ['text/x-diff'],
  })
  async patch(request: OnRevision): Promise<StreamableFile> {
    const [{ session }, revision] = await this.calls.onRevision(request);
    const decision = await this.decisions.inForce(revision);
    if (!decision.hasPatch)
      throw new DomainError(
        'not_found',
        'There is no patch: it is over 8 MiB, or the runner has not given it.',
        'Deliver it instead.',
      );
    const disposition = `attachment; filename="${slug(session.title, 50).toLowerCase() || 'changes'}.patch"`;
    return new StreamableFile(await this.decisions.patchOf(decision), { type: 'text/x-diff', disposition });
  }

  @Operation({
    action: 'console.destination',
    route: 'GET sessions/:session/revisions/:number/destination',
    summary: 'Where it would be pushed now.',
    output: view<{ destination?: DestinationView }>(),
  })
  async destination(request: OnRevision): Promise<{ destination?: DestinationView }> {
    const [{ project, signal }, { sessionId, fingerprint }] = await this.calls.onRevision(request);
    return this.hub.call(project, findDestination, { sessionId, fingerprint }, signal);
  }

  @Operation({
    action: 'review.deliver',
    route: 'POST sessions/:session/revisions/:number/delivery',
    summary: 'Commit it and, with push_to, open its pull request.',
    input: NewDelivery,
  })
  async deliver(request: OnRevision<NewDelivery>): Promise<void> {
    const [call, revision] = await this.calls.onRevision(request);
    const { branch, message, push_to: pushTo } = request.input;
    const wish = { branch: branch.trim(), message: message.replaceAll('\r\n', '\n').trim(), pushTo };
    request.subject.detail = clip(`revision ${revision.number} as ${wish.branch}${pushTo ? ` to ${pushTo}` : ''}`, 500);
    await this.worker.carry(await this.deliveries.order(call, revision, wish));
  }

  @Operation({
    action: 'review.resume_delivery',
    route: 'PATCH sessions/:session/revisions/:number/delivery',
    summary: 'Go on with one that has stopped.',
    input: GoingOn,
  })
  async goOn(request: OnRevision<GoingOn>): Promise<void> {
    const [call, revision] = await this.calls.onRevision(request);
    const { leave_out: leavesOut, anyway: acceptsWeaker } = request.input;
    if (acceptsWeaker) request.subject.detail = `revision ${revision.number}, in spite of its commit's evidence`;
    await this.worker.carry(await this.deliveries.goOn(call, revision, { leavesOut, acceptsWeaker }));
  }
}
