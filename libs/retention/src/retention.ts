import { Drain } from '@farhand/cluster';
import { Database } from '@farhand/database';
import { errorMessage } from '@farhand/protocol';
import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { Expires, type ExpiryHook, Sweep } from './sweep.js';

const HOUR_MS = 3_600_000;

export abstract class RetentionOptions {
  abstract readonly sessionDays?: number;
  abstract readonly auditDays?: number;
}

/** Has each domain delete what is older than the settings keep. Replicas may all do so: a second pass finds nothing. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(Retention.name);
  private hourly?: NodeJS.Timeout;

  constructor(
    private readonly options: RetentionOptions,
    private readonly discovery: DiscoveryService,
    private readonly source: DataSource,
    private readonly database: Database,
    private readonly drain: Drain,
  ) {}

  onApplicationBootstrap(): void {
    const { sessionDays, auditDays } = this.options;
    const hooks = this.discovery
      .getProviders({ metadataKey: Expires.KEY })
      .map(({ instance }) => instance as ExpiryHook);
    const sweep = (): void => {
      new Sweep({ sessions: ago(sessionDays), audit: ago(auditDays) }, hooks, this.source, this.database, this.drain)
        .run()
        .catch((error: unknown) => this.logger.warn(`A sweep failed: ${errorMessage(error)}`));
    };
    this.hourly = setInterval(sweep, HOUR_MS).unref();
    sweep();
  }

  onModuleDestroy(): void {
    clearInterval(this.hourly);
  }
}

function ago(days: number | undefined): number | undefined {
  return days === undefined ? undefined : Date.now() - days * 24 * HOUR_MS;
}
