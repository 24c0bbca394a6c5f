import { Drain } from '@farhand/cluster';
import { Database } from '@farhand/database';
import { errorMessage } from '@farhand/protocol';
import { Injectable, Logger, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { RetentionStart } from './retention-start.entity.js';
import { Expires, type ExpiryHook, Sweep } from './sweep.js';
import { RetentionOptions, cutoffsOf } from './terms.js';

const HOUR_MS = 3_600_000;

/** Has each domain delete what is older than the settings keep. Replicas may all do so: a second pass finds nothing. */
@Injectable()
export class Retention implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly logger = new Logger(Retention.name);
  private hourly?: NodeJS.Timeout;
  private sweeping?: Promise<void>;

  constructor(
    private readonly options: RetentionOptions,
    private readonly discovery: DiscoveryService,
    private readonly source: DataSource,
    private readonly database: Database,
    private readonly drain: Drain,
  ) {}

  onApplicationBootstrap(): void {
    this.hourly = setInterval(() => void this.sweep(), HOUR_MS).unref();
    void this.sweep();
  }

  onModuleDestroy(): void {
    clearInterval(this.hourly);
  }

  /** Joins the one that is under way, if any. It never rejects. */
  sweep(): Promise<void> {
    return (this.sweeping ??= this.run().finally(() => (this.sweeping = undefined)));
  }

  private async run(): Promise<void> {
    try {
      const hooks = this.discovery
        .getProviders({ metadataKey: Expires.KEY })
        .map(({ instance }) => instance as ExpiryHook);
      const cutoffs = cutoffsOf(this.options, await this.start(), Date.now());
      await new Sweep(cutoffs, hooks, this.source, this.database, this.drain).run();
      this.logger.debug('Swept.');
    } catch (error) {
      if (!this.drain.hasBegun) this.logger.warn(`A sweep failed: ${errorMessage(error)}`);
    }
  }

  private async start(): Promise<number> {
    const known = await this.source.manager.findOneBy(RetentionStart, { id: 1 });
    if (known) return known.at;
    const at = Date.now();
    await this.database.inTurn(['retention start'], async (manager) => {
      if (!(await manager.existsBy(RetentionStart, { id: 1 }))) await manager.insert(RetentionStart, { id: 1, at });
    });
    return at;
  }
}
