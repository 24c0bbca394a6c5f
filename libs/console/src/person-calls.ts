import type { Call } from '@farhand/admin';
import { PublicAddress } from '@farhand/identity';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError, isErrorKind } from '@farhand/protocol';
import { type ReviewCall, Revision, Revisions } from '@farhand/review';
import { Sessions } from '@farhand/sessions';
import { type Caller, type ToolCall, ToolInvoker, callFrom } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

const BUDGET_SECS = 30;
/** A runner may take this long over a large diff or a commit. */
const PATIENCE_MS = 120_000;

export type OnRevision<Input = undefined> = Call<Input, 'session' | 'number'>;

type Request = Pick<Call, 'credential'>;

/** Lets the console use the services and tools that agents use, as the person who is signed in. */
@Injectable()
export class PersonCalls {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly revisions: Revisions,
    private readonly invoker: ToolInvoker,
    private readonly address: PublicAddress,
  ) {}

  of(request: Request): ToolCall {
    return callFrom(this.callerOf(request), AbortSignal.timeout(PATIENCE_MS));
  }

  async inSession(request: Call<unknown, 'session'>): Promise<ReviewCall> {
    const call = this.of(request);
    const session = await this.sessions.resolve(call.principal, request.params.session);
    const project = await this.projects.byKey(call.principal, session.projectKey ?? '');
    request.subject.project = project.id;
    return { ...call, project, session };
  }

  async onRevision(request: OnRevision<unknown>): Promise<[ReviewCall, Revision]> {
    const call = await this.inSession(request);
    const revision = await this.revisions.numbered(call.session.id, Number(request.params.number));
    request.subject.detail = `revision ${revision.number}, ${revision.fingerprint}`;
    return [call, revision];
  }

  async invoke(request: Request, tool: string, args: Record<string, unknown>): Promise<Record<string, unknown>> {
    const { result } = await this.invoker.invoke(tool, args, this.callerOf(request));
    if (result.success) return result.output;
    const kind = result.output.error_kind;
    throw new DomainError(isErrorKind(kind) ? kind : 'internal_error', result.error, '');
  }

  private callerOf({ credential: { principal } }: Request): Caller {
    return { principal, profile: 'direct', budgetSecs: BUDGET_SECS, publicUrl: this.address.public };
  }
}
