import { type Webhook, Webhooks } from '@farhand/approvals';
import { IsUrl, MaxLength } from 'class-validator';
import { z } from 'zod';
import { ListOf, type Listed, PageQuery, Time, listed, timeOf } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

class NewWebhook {
  @IsUrl(
    { protocols: ['http', 'https'], require_protocol: true, require_tld: false, disallow_auth: true },
    { message: '$property must be an http or https address with no password in it' },
  )
  @MaxLength(2000)
  receiver!: string;
}

const WebhookView = z.object({
  id: z.string(),
  origin: z.string().describe("The rest of a receiver's address is often its secret."),
  last_attempt_at: Time.nullable(),
  last_problem: z.string().nullable(),
});
type WebhookView = z.infer<typeof WebhookView>;

const AddedWebhook = WebhookView.extend({ secret: z.string().describe('Signs each delivery. Shown only this once.') });

@Operations('admin')
export class WebhooksController {
  constructor(private readonly webhooks: Webhooks) {}

  @Operation({
    action: 'webhook.list',
    route: 'GET webhooks',
    summary: 'Webhooks, and how each last fared.',
    input: PageQuery,
    output: ListOf(WebhookView),
  })
  async list({ input }: Call<PageQuery>): Promise<Listed<WebhookView>> {
    return listed(await this.webhooks.list(input), view);
  }

  @Operation({
    action: 'webhook.create',
    route: 'POST webhooks',
    summary: 'Announce waiting approvals and reviews to an address.',
    input: NewWebhook,
    output: AddedWebhook,
  })
  async create({ input, subject }: Call<NewWebhook>): Promise<z.infer<typeof AddedWebhook>> {
    const webhook = await this.webhooks.add(new URL(input.receiver).href);
    Object.assign(subject, { target: webhook.id, detail: view(webhook).origin });
    return { ...view(webhook), secret: webhook.secret };
  }

  @Operation({ action: 'webhook.remove', route: 'DELETE webhooks/:id', summary: 'Remove a webhook.' })
  remove({ params }: Call<undefined, 'id'>): Promise<void> {
    return this.webhooks.remove(params.id);
  }
}

function view({ id, url, lastAttemptAt, lastProblem }: Webhook): WebhookView {
  return { id, origin: new URL(url).origin, last_attempt_at: timeOf(lastAttemptAt), last_problem: lastProblem };
}
