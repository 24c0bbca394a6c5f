import type { RunnerEvent, RunnerMessage } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Subject } from 'rxjs';
import type { z } from 'zod';

/** What the runner has to say to the server. The link forwards it while it is up, and drops it otherwise. */
@Injectable()
export class Outbox {
  readonly messages = new Subject<RunnerMessage>();

  emit<Payload extends z.ZodType>({ name }: RunnerEvent<Payload>, payload: z.input<Payload>): void {
    this.messages.next({ type: 'event', name, payload });
  }
}
