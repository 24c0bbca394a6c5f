import { Database, type Reader } from '@farhand/database';
import { DomainError, type EditPreview, jsonBytes, clip, newId, redact, sha256Url } from '@farhand/protocol';
import { Expires, type ExpiryHook, type Sweep } from '@farhand/retention';
import {
  ActivityFeed,
  type Background,
  type GuardedCall,
  type Principal,
  type ProjectHandle,
  type ToolResult,
} from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { Subject } from 'rxjs';
import { type FindOptionsWhere, In, LessThan, MoreThan } from 'typeorm';
import { Approval } from './approval.entity.js';

const PATIENCE_MS = 60 * 60_000;
/** Well past any call's budget: with no result by then, the server that ran the call has died. */
const RESULT_DUE_MS = 90_000;
/** A laptop may be shut for a night. */
const RUNNER_DUE_MS = 24 * 60 * 60_000;
/** For so long a refused call is refused again without asking. After that the person may have changed their mind. */
const REFUSAL_STANDS_MS = 10 * 60_000;
const RETENTION_MS = 7 * 24 * 60 * 60_000;
const MAX_WAITING = 50;
const MAX_ARGUMENT_BYTES = 2 * 1024 * 1024;

type Changes = Partial<Pick<Approval, 'state' | 'answeredBy' | 'note' | 'result' | 'expiresAt'>>;

interface Content {
  args: Record<string, unknown>;
  background?: Background;
  /** The diff as it was when the call was parked, or why there is none. */
  preview?: EditPreview | string;
  result?: ToolResult;
}

export function approvalRoute(id: string): string {
  return `/console/approvals/${id}`;
}

/** The parked calls. Callers have checked access. */
@Injectable()
@Expires()
export class Approvals implements ExpiryHook {
  /** Each call that has just begun to wait. */
  readonly parked = new Subject<{ approval: Approval; project: ProjectHandle }>();

  constructor(
    @InjectRepository(Approval) private readonly approvals: Reader<Approval>,
    private readonly database: Database,
    private readonly activity: ActivityFeed,
  ) {}

  /** A call that is sent again while it waits is still one call. */
  async park(
    { spec, call, args, subject, background, preview }: Omit<GuardedCall, 'projects'>,
    asking: [ProjectHandle, ...ProjectHandle[]],
  ): Promise<Approval> {
    // No tool takes arguments with such names, so no caller can write its own.
    const given = { ...args, _background: await background() };
    if (jsonBytes(given) > MAX_ARGUMENT_BYTES)
      throw new DomainError('too_large', 'A call that needs approval may hold at most 2 MiB.', 'Split it.');
    const text = JSON.stringify({ ...given, _preview: await preview?.().catch(whyNoPreview) });
    const { principal, profile, session = call.evidenceSession } = call;
    const { ownerId } = principal;
    const [project] = asking;
    const projectKeys = asking.map(({ key }) => key);
    const { _wc, ...own } = args;
    const inOrder = Object.entries(own).sort(([a], [b]) => (a < b ? -1 : 1));
    const digest = sha256Url(JSON.stringify([spec.name, principal.credentialId, projectKeys, session?.id, inOrder]));
    await this.database.write((manager) =>
      manager.delete(Approval, { expiresAt: LessThan(Date.now() - RETENTION_MS) }),
    );
    const { approval, isNew } = await this.database.transaction([`approvals ${ownerId}`], async (manager) => {
      const mine = await manager.findBy(Approval, { ownerId, ...inState('waiting') });
      const earlier = mine.find((other) => other.digest === digest);
      if (earlier) return { approval: earlier, isNew: false };
      const answered = await manager.findOneBy(Approval, {
        ownerId,
        digest,
        state: In(['denied', 'deferred']),
        expiresAt: MoreThan(Date.now()),
      });
      if (answered?.state === 'denied') throw refusalOf(answered);
      if (answered) return { approval: answered, isNew: false };
      if (mine.length >= MAX_WAITING)
        throw new DomainError(
          'rate_limited',
          `${MAX_WAITING} of your calls wait for approval.`,
          'Ask the user to answer them.',
        );
      const createdAt = Date.now();
      const made = manager.create(Approval, {
        ...{ id: newId('wc_approval_'), ownerId, principal, profile, projectKeys, digest, createdAt },
        projectKey: project.key,
        sessionId: session?.id ?? null,
        tool: spec.name,
        summary: clip(redact((subject ?? '').slice(0, 4000)).replace(/[\s\p{Cc}]+/gu, ' '), 200),
        arguments: text,
        state: 'waiting',
        expiresAt: createdAt + PATIENCE_MS,
      });
      await manager.insert(Approval, made);
      return { approval: made, isNew: true };
    });
    if (isNew) this.parked.next({ approval, project });
    this.activity.touch(project.key);
    return approval;
  }

  find(id: string): Promise<Approval | null> {
    return this.approvals.findOneBy({ id });
  }

  async contentOf({ id }: Approval): Promise<Content> {
    const content = await this.approvals.findOne({
      select: { id: true, arguments: true, result: true },
      where: { id },
    });
    const stored = JSON.parse(content?.arguments ?? '{}') as {
      _background?: Background;
      _preview?: Content['preview'];
    };
    const { _background: background, _preview: preview, ...args } = stored;
    return {
      args,
      background,
      preview,
      result: content?.result ? (JSON.parse(content.result) as ToolResult) : undefined,
    };
  }

  /** Oldest first. */
  waitingIn(projects: Pick<ProjectHandle, 'key'>[]): Promise<Approval[]> {
    const where = { projectKey: In(projects.map(({ key }) => key)), ...inState('waiting') };
    return this.approvals.find({ where, order: { createdAt: 'ASC' }, take: 200 });
  }

  /** Newest first. */
  ofSession(sessionId: string): Promise<Approval[]> {
    return this.approvals.find({ where: { sessionId }, order: { createdAt: 'DESC' } });
  }

  async resultOf({ id, state }: Approval): Promise<ToolResult | undefined> {
    const { result } =
      (state === 'done' && (await this.approvals.findOne({ select: { id: true, result: true }, where: { id } }))) || {};
    return result ? (JSON.parse(result) as ToolResult) : undefined;
  }

  /** The approved calls that wait for a runner, oldest first. */
  deferred(): Promise<Approval[]> {
    return this.approvals.find({ where: inState('deferred'), order: { createdAt: 'ASC' } });
  }

  async defer(approval: Approval): Promise<void> {
    await this.update(approval, { state: 'approved' }, { state: 'deferred', expiresAt: Date.now() + RUNNER_DUE_MS });
  }

  /** False if it has been refused meanwhile, or another replica runs it. */
  takeUp(approval: Approval): Promise<boolean> {
    return this.update(approval, inState('deferred'), { state: 'approved', expiresAt: Date.now() + RESULT_DUE_MS });
  }

  /** Only one answer can win, and only in time. An approval can be taken back for as long as its call has not begun. */
  async answer(approval: Approval, person: Principal, state: 'approved' | 'denied', note?: string): Promise<void> {
    const changes = {
      state,
      note,
      answeredBy: person.name,
      expiresAt: Date.now() + (state === 'denied' ? REFUSAL_STANDS_MS : RESULT_DUE_MS),
    };
    if (await this.update(approval, state === 'denied' ? inState('waiting', 'deferred') : inState('waiting'), changes))
      return;
    throw new DomainError('already_completed', 'That call was already answered, or has expired.', 'Reload the page.');
  }

  async conclude(approval: Approval, result: object): Promise<void> {
    await this.update(approval, {}, { state: 'done', result: JSON.stringify(result) });
  }

  forgetSessions(sessionIds: string[], sweep: Sweep): Promise<void> {
    return sweep.deleteBy('sessionId', sessionIds, [Approval]);
  }

  private async update(
    { id, projectKey }: Approval,
    where: FindOptionsWhere<Approval>,
    changes: Changes,
  ): Promise<boolean> {
    const { affected } = await this.database.write((manager) => manager.update(Approval, { ...where, id }, changes));
    this.activity.touch(id, projectKey);
    return affected === 1;
  }
}

function inState(...states: Approval['state'][]): FindOptionsWhere<Approval> {
  return { state: In(states), expiresAt: MoreThan(Date.now()) };
}

export function refusalOf({ answeredBy, note }: Approval): DomainError {
  return new DomainError(
    'approval_denied',
    `${answeredBy ?? ''} refused the call${note ? `: ${note}` : '.'}`,
    'Do not work around it.',
  );
}

/** The call is parked all the same, since an earlier one that also waits may make it work. */
function whyNoPreview(error: unknown): string {
  if (error instanceof DomainError) return error.message;
  throw error;
}
