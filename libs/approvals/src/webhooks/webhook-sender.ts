import { Database, type Reader } from '@farhand/database';
import { VERSION, clip, connectionFailure, outboundFetch } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { createHmac } from 'node:crypto';
import { LessThanOrEqual } from 'typeorm';
import { Delivery } from './delivery.entity.js';
import { Webhook } from './webhook.entity.js';

export const SECRET_PREFIX = 'whsec_';
const TIMEOUT_MS = 10_000;
const ROUND_MS = 15_000;
/** The wait after each attempt. The first is longer than an attempt can take, so two never overlap. */
const RETRY_SECS = [15, 60, 300, 1800, 7200];

/** Sends queued announcements, signed as Standard Webhooks describes, at least once each until it gives up. */
@Injectable()
export class WebhookSender implements OnModuleInit, OnModuleDestroy {
  private readonly logger = new Logger(WebhookSender.name);
  private readonly closing = new AbortController();
  private rounds?: NodeJS.Timeout;

  constructor(
    @InjectRepository(Delivery) private readonly deliveries: Reader<Delivery>,
    @InjectRepository(Webhook) private readonly webhooks: Reader<Webhook>,
    private readonly database: Database,
  ) {}

  onModuleInit(): void {
    this.rounds = setInterval(() => this.wake(), ROUND_MS).unref();
    this.wake();
  }

  onModuleDestroy(): void {
    clearInterval(this.rounds);
    this.closing.abort();
  }

  wake(): void {
    this.deliveries
      .find({ where: { dueAt: LessThanOrEqual(Date.now()) }, order: { dueAt: 'ASC' }, take: 100 })
      .then((due) => Promise.all(due.map((delivery) => this.attempt(delivery))))
      .catch((error: unknown) => this.closing.signal.aborted || this.logger.error(error));
  }

  private async attempt({ id, webhookId, body, attempts }: Delivery): Promise<void> {
    const retrySecs = RETRY_SECS[attempts];
    const claim = { attempts: attempts + 1, dueAt: Date.now() + (retrySecs ?? 60) * 1000 };
    const { affected } = await this.database.write((manager) => manager.update(Delivery, { id, attempts }, claim));
    if (affected !== 1) return;
    const webhook = await this.webhooks.findOneBy({ id: webhookId });
    const lastProblem = webhook && (await this.send(webhook, id, body));
    await this.database.transaction([`webhook ${webhookId}`], async (manager) => {
      if (lastProblem === null || retrySecs === undefined) await manager.delete(Delivery, { id });
      await manager.update(Webhook, { id: webhookId }, { lastProblem, lastAttemptAt: Date.now() });
    });
  }

  /** Resolves with what went wrong, if anything did. */
  private async send({ url, secret }: Webhook, id: string, body: string): Promise<string | null> {
    const timestamp = String(Math.floor(Date.now() / 1000));
    const key = Buffer.from(secret.slice(SECRET_PREFIX.length), 'base64');
    const headers = {
      'content-type': 'application/json',
      'user-agent': `farhand/${VERSION}`,
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`,
    };
    try {
      const response = await outboundFetch(url, {
        method: 'POST',
        headers,
        body,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      await response.body?.cancel();
      return response.ok ? null : `It answered ${response.status}.`;
    } catch (error) {
      const { cause, next = '' } = connectionFailure(error);
      return `${clip(cause, 200)}. ${next}`.trim();
    }
  }
}
