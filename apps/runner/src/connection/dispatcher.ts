import {
  DomainError,
  type LinkRequest,
  MAX_MESSAGE_BYTES,
  type RunnerOperation,
  type RunnerMessage,
  describeIssues,
  errorCode,
  newId,
  releaseBaseline,
} from '@farhand/protocol';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { LastUse } from '../projects/last-use.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { HandledOperation } from './handles.js';

/** Longer than a server can take to notice a dead link and ask again. */
const REMEMBER_MS = 3 * 60 * 1000;
const SAME_VERSION = 'Ask the user to run the same Farhand version on the server and the runner.';

interface Route {
  operation: RunnerOperation;
  handle: (input: unknown, request: object) => unknown;
}

/** Hands each request to the method that `@Handles` its operation, and runs a change once however often it is sent. */
@Injectable()
export class Dispatcher implements OnModuleInit {
  private readonly logger = new Logger(Dispatcher.name);
  private readonly routes = new Map<string, Route>();
  private readonly running = new Map<string, { frame: Promise<string>; cancellation: AbortController }>();
  private readonly answeredChanges = new Map<string, string>();

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
    private readonly projects: ProjectRegistry,
    private readonly lastUse: LastUse,
  ) {}

  onModuleInit(): void {
    for (const provider of this.discovery.getProviders()) {
      const instance = provider.instance as Record<string, Route['handle']> | undefined;
      if (!instance || !provider.metatype || provider.isAlias) continue;
      for (const method of this.scanner.getAllMethodNames(Object.getPrototypeOf(instance) as object)) {
        const operation = this.discovery.getMetadataByDecorator(HandledOperation, provider, method);
        const handle = instance[method];
        if (!operation || !handle) continue;
        if (this.routes.has(operation.name)) throw new Error(`Two methods handle ${operation.name}.`);
        this.routes.set(operation.name, { operation, handle: handle.bind(instance) });
      }
    }
  }

  /** The frame to send back. Never rejects. */
  async answer(request: LinkRequest): Promise<string> {
    const { id } = request;
    const earlier = this.answeredChanges.get(id) ?? this.running.get(id)?.frame;
    if (earlier) return earlier;

    const changes = this.routes.get(request.operation)?.operation.effect !== 'read';
    const cancellation = new AbortController();
    const frame = this.run(request, cancellation.signal).catch((error: unknown) => {
      const refusal = cancellation.signal.aborted
        ? new DomainError('timeout', 'The request was cancelled.', 'Retry.')
        : this.explain(error, changes);
      return toFrame({ type: 'failure', id, error: refusal.toWire() });
    });
    this.running.set(id, { frame, cancellation });
    const answer = await frame;
    this.running.delete(id);
    if (changes) {
      this.answeredChanges.set(id, answer);
      setTimeout(() => this.answeredChanges.delete(id), REMEMBER_MS).unref();
    }
    return answer;
  }

  cancel(id: string): void {
    this.running.get(id)?.cancellation.abort();
  }

  /** Resolves once everything asked so far has its answer. */
  async drained(): Promise<void> {
    await Promise.all([...this.running.values()].map(({ frame }) => frame));
  }

  private async run(request: LinkRequest, signal: AbortSignal): Promise<string> {
    const route = this.routes.get(request.operation);
    if (!route)
      throw new DomainError(
        'agent_capability_unavailable',
        `The runner does not know ${request.operation}.`,
        SAME_VERSION,
      );
    const input = route.operation.input.safeParse(request.input);
    if (!input.success)
      throw new DomainError('invalid_arguments', `${describeIssues(input.error)}.`, 'Correct it and call again.');
    if (route.operation.scope === 'project' && !request.project) {
      throw new DomainError(
        'agent_capability_unavailable',
        `${request.operation} came without a project.`,
        SAME_VERSION,
      );
    }

    const project = request.project && (await this.projects.open(request.project));
    // The server sends a release by itself, for a session that nobody has used.
    if (project && route.operation !== releaseBaseline) this.lastUse.note(project);
    const frame = toFrame({
      type: 'result',
      id: request.id,
      output: await route.handle(input.data, { project, signal }),
    });
    if (Buffer.byteLength(frame) <= MAX_MESSAGE_BYTES) return frame;
    throw new DomainError('too_large', "The runner's answer is too large to send.", 'Ask for less.', {
      stateChanged: route.operation.effect !== 'read',
    });
  }

  private explain(error: unknown, changes: boolean): DomainError {
    if (error instanceof DomainError) return error;
    const stateChanged = changes ? null : false;
    if (errorCode(error) === 'ENOSPC') {
      return new DomainError('disk_full', "The runner's disk is full.", 'Ask the user to free space, then retry.', {
        stateChanged,
      });
    }
    const incident = newId('');
    this.logger.error(`Internal error ${incident}`, error instanceof Error ? error.stack : String(error));
    return new DomainError(
      'internal_error',
      `The runner failed unexpectedly (${incident}).`,
      "Ask the user to look for that id in the runner's log.",
      { stateChanged },
    );
  }
}

function toFrame(message: RunnerMessage): string {
  return JSON.stringify(message);
}
