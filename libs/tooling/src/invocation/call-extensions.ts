import { databaseFault } from '@farhand/database';
import { DomainError, jsonBytes } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import {
  type CallListener,
  CallObserver,
  type ContextProvider,
  ContextSource,
  type FinishedCall,
  type RefusedCall,
} from '../declaration/extensions.js';
import type { ReportedCall } from '../declaration/tool-call.js';

const MAX_CONTEXT_BYTES = 20 * 1024;

/** What other domains add to a call: `@ContextSource` material and `@CallObserver` listeners. */
@Injectable()
export class CallExtensions implements OnModuleInit {
  private readonly logger = new Logger(CallExtensions.name);
  private readonly sources = new Map<string | undefined, ContextProvider>();
  private listeners: CallListener[] = [];

  constructor(private readonly discovery: DiscoveryService) {}

  onModuleInit(): void {
    for (const provider of this.discovery.getProviders({ metadataKey: ContextSource.KEY })) {
      this.sources.set(
        this.discovery.getMetadataByDecorator(ContextSource, provider),
        provider.instance as ContextProvider,
      );
    }
    this.listeners = this.discovery
      .getProviders({ metadataKey: CallObserver.KEY })
      .map(({ instance }) => instance as CallListener);
  }

  // The tool has run by the time either of these is called, so neither may turn its result into a failure.

  async context(keys: string[], call: ReportedCall): Promise<Record<string, unknown>> {
    const material = new Map<string, unknown>();
    let bytesLeft = MAX_CONTEXT_BYTES;
    for (const key of new Set(keys)) {
      const source = this.sources.get(key);
      const value = source
        ? await source
            .provide(call, Math.max(0, bytesLeft))
            .catch((error: unknown) => ({ unavailable: this.explain(error) }))
        : { unavailable: `Known keys: ${[...this.sources.keys()].join(', ')}.` };
      bytesLeft -= jsonBytes(value);
      material.set(key, value);
    }
    return Object.fromEntries(material);
  }

  async announce(finished: FinishedCall): Promise<Record<string, unknown>> {
    const additions: Record<string, unknown> = {};
    for (const listener of this.listeners) {
      Object.assign(
        additions,
        await listener.afterCall(finished).catch((error: unknown) => ({ not_recorded: this.explain(error) })),
      );
    }
    return additions;
  }

  async announceRefusal(refused: RefusedCall): Promise<void> {
    for (const listener of this.listeners)
      await listener.afterRefusal?.(refused).catch((error: unknown) => this.logger.error(error));
  }

  private explain(error: unknown): string {
    const expected = error instanceof DomainError ? error : databaseFault(error, false);
    if (expected) return expected.explanation;
    this.logger.error(error);
    return "An internal error, which is in the server's log.";
  }
}
