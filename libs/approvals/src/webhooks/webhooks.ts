import { Database, type Page, type Paging, type Reader, pageOf } from '@farhand/database';
import { DomainError, clip, newId } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { randomBytes } from 'node:crypto';
import { WebhookSender, SECRET_PREFIX } from './webhook-sender.js';
import { Delivery } from './delivery.entity.js';
import { Webhook } from './webhook.entity.js';

@Injectable()
export class Webhooks {
  constructor(
    @InjectRepository(Webhook) private readonly webhooks: Reader<Webhook>,
    private readonly database: Database,
    private readonly sender: WebhookSender,
  ) {}

  list(paging: Paging): Promise<Page<Webhook>> {
    return pageOf(this.webhooks, { by: ['createdAt', 'id'] }, paging);
  }

  async add(url: string): Promise<Webhook> {
    const secret = SECRET_PREFIX + randomBytes(32).toString('base64');
    const webhook = {
      id: newId('wc_hook_'),
      url,
      secret,
      lastProblem: null,
      lastAttemptAt: null,
      createdAt: Date.now(),
    };
    await this.database.write((manager) => manager.insert(Webhook, webhook));
    return webhook;
  }

  async remove(id: string): Promise<void> {
    const { affected } = await this.database.write((manager) => manager.delete(Webhook, { id }));
    if (affected === 0)
      throw new DomainError('not_found', `There is no webhook ${clip(id, 40)}.`, 'The list shows their ids.');
  }

  /** Queues the event for every receiver. */
  async announce(event: object): Promise<void> {
    const webhooks = await this.webhooks.find();
    if (webhooks.length === 0) return;
    const common = { body: JSON.stringify(event), attempts: 0, dueAt: Date.now() };
    const deliveries = webhooks.map(({ id }) => ({ ...common, id: newId('wc_event_'), webhookId: id }));
    await this.database.write((manager) => manager.insert(Delivery, deliveries));
    this.sender.wake();
  }
}
