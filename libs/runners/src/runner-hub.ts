import { Bus, busIsDown } from '@farhand/cluster';
import {
  DomainError,
  type LinkRequest,
  type RunnerOperation,
  type OutputOf,
  type RunnerEvent,
  type RunnerMessage,
  VERSION,
  describeIssues,
  fitsShape,
  newId,
} from '@farhand/protocol';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { type Observable, Subject, filter, mergeMap } from 'rxjs';
import type { z } from 'zod';
import { type Link, RunnerChannel, offline } from './runner-channel.js';

interface ProjectAddress {
  runnerKey: string;
  localId: string;
  root: string;
}

/** The largest answer whose faults are listed. */
const DESCRIBABLE = { depth: Infinity, values: 20_000 };

type ConnectStep = (runnerKey: string, warn: (text: string) => void) => Promise<void>;

/** The server's side of every runner: sends operations, and tells of events and of runners that come and go. */
@Injectable()
export class RunnerHub implements OnModuleDestroy {
  private readonly channels = new Map<string, RunnerChannel>();
  private readonly connectSteps: ConnectStep[] = [];
  private readonly heard = new Subject<{ runnerKey: string; name: string; payload: unknown }>();
  private readonly departures = new Subject<string>();

  /** The key of each runner that has just lost its last connection. */
  readonly disconnected: Observable<string> = this.departures.asObservable();

  constructor(private readonly bus: Bus) {}

  /** Asks a project's runner. Rejects with a `DomainError`, which is the runner's own when it refused. */
  call<Op extends RunnerOperation<'project'>>(
    { runnerKey, localId, root }: ProjectAddress,
    operation: Op,
    input: z.input<Op['input']>,
    signal?: AbortSignal,
  ): Promise<OutputOf<Op>> {
    return this.send(runnerKey, operation, { project: { id: localId, root }, input }, signal);
  }

  /** As `call`, for an operation on the runner as a whole. */
  callRunner<Op extends RunnerOperation<'runner'>>(
    runnerKey: string,
    operation: Op,
    input: z.input<Op['input']>,
    signal?: AbortSignal,
  ): Promise<OutputOf<Op>> {
    return this.send(runnerKey, operation, { input }, signal);
  }

  isOnline(runnerKey: string): boolean {
    return this.linkOf(runnerKey) !== undefined;
  }

  /** Only from the runners whose sockets this replica holds. */
  events<Payload extends z.ZodType>(
    event: RunnerEvent<Payload>,
  ): Observable<{ runnerKey: string; payload: z.output<Payload> }> {
    return this.heard.pipe(
      filter(({ name }) => name === event.name),
      mergeMap(({ runnerKey, payload }) => {
        const parsed = event.payload.safeParse(payload);
        return parsed.success ? [{ runnerKey, payload: parsed.data }] : [];
      }),
    );
  }

  /** Adds a step that runs at each connection, before the runner is told it is ready: the place to catch up. */
  onConnect(step: ConnectStep): void {
    this.connectSteps.push(step);
  }

  linkOf(runnerKey: string): Link | undefined {
    return this.channels.get(runnerKey)?.link;
  }

  heldHere(): [runnerKey: string, link: Link][] {
    return [...this.channels].flatMap(([key, { link }]): [string, Link][] =>
      link && !link.isRemote ? [[key, link]] : [],
    );
  }

  /** Makes it the link that gets work, in place of any other. */
  attach(runnerKey: string, link: Link): void {
    const channel = this.channels.get(runnerKey) ?? new RunnerChannel(() => this.whyUnreachable());
    this.channels.set(runnerKey, channel);
    const previous = channel.link;
    channel.attach(link);
    if (previous?.instanceId === link.instanceId) {
      // A process has one socket, so the earlier is dead, whatever the replica that held it may think.
      channel.detach(previous);
      if (!previous.isRemote) previous.terminate();
    } else if (!previous?.isRemote) {
      // The older instance hangs up itself, once it has answered what it was already asked.
      previous?.send({ type: 'superseded' });
    }
  }

  /** For the replica that holds the socket. Returns what the runner's owner should be told. */
  async catchUp(runnerKey: string): Promise<string[]> {
    const warnings: string[] = [];
    for (const step of this.connectSteps) await step(runnerKey, (text) => warnings.push(text));
    return warnings;
  }

  detach(runnerKey: string, link: Link, { isMoving = false } = {}): void {
    const wasCurrent = this.linkOf(runnerKey) === link;
    this.channels.get(runnerKey)?.detach(link);
    if (wasCurrent && isMoving) this.channels.get(runnerKey)?.expectMove();
    if (wasCurrent) this.departures.next(runnerKey);
  }

  receive(runnerKey: string, message: RunnerMessage): void {
    if (message.type === 'event') this.heard.next({ runnerKey, ...message });
    else this.channels.get(runnerKey)?.answer(message);
  }

  onModuleDestroy(): void {
    for (const channel of this.channels.values()) channel.close();
  }

  private whyUnreachable(): DomainError {
    return this.bus.isUp ? offline() : busIsDown();
  }

  private async send<Op extends RunnerOperation>(
    runnerKey: string,
    { name, effect, output }: Op,
    body: Pick<LinkRequest, 'project' | 'input'>,
    signal?: AbortSignal,
  ): Promise<OutputOf<Op>> {
    const channel = this.channels.get(runnerKey);
    if (!channel) throw this.whyUnreachable();
    const sent = await channel
      .request({ type: 'request', id: newId(''), operation: name, ...body }, effect, signal)
      .catch((error: unknown) => {
        throw isUnknownOperation(error, name) ? runnerIsOlder(name) : error;
      });
    // `validate` stops at the first fault, whereas a list of them all could fill the server's memory.
    const answer = fitsShape(sent, DESCRIBABLE) || output.validate(sent) ? output.safeParse(sent) : undefined;
    if (answer?.success) return answer.data as OutputOf<Op>;
    throw new DomainError(
      'agent_capability_unavailable',
      `The runner's answer to ${name} is malformed${answer ? ` (${describeIssues(answer.error)})` : ''}.`,
      'Ask the user to run the same Farhand version on the server and the runner.',
      { stateChanged: effect === 'read' ? false : null },
    );
  }
}

function isUnknownOperation(error: unknown, name: string): boolean {
  return error instanceof DomainError && error.message === `The runner does not know ${name}.`;
}

/** An operation is removed only with a new protocol version, so a runner that lacks one is the older side. */
function runnerIsOlder(operation: string): DomainError {
  return new DomainError(
    'agent_capability_unavailable',
    `The runner is older than the server, and does not know ${operation}.`,
    `Ask the user to upgrade the runner to Farhand ${VERSION}.`,
  );
}
