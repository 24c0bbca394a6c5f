import { PublicAddress } from '@farhand/identity';
import { Decisions } from '@farhand/review';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { Approvals, approvalRoute } from '../approvals.js';
import { Webhooks } from './webhooks.js';

/** Tells the team's receivers what waits for a person: names and a link, and nothing that an agent wrote. */
@Injectable()
export class Announcements implements OnModuleInit {
  private readonly logger = new Logger(Announcements.name);

  constructor(
    private readonly approvals: Approvals,
    private readonly decisions: Decisions,
    private readonly webhooks: Webhooks,
    private readonly address: PublicAddress,
  ) {}

  onModuleInit(): void {
    this.approvals.parked.subscribe(({ approval: { id, tool, principal }, project }) => {
      const data = { approval_id: id, tool, project: project.id, user: principal.name };
      this.announce(
        'approval.waiting',
        `${data.user}'s agent asks to call ${tool} in ${project.id}`,
        approvalRoute(id),
        data,
      );
    });
    this.decisions.requested.subscribe(({ session, project, principal }) => {
      const data = { session_id: session.id, project: project.id, user: principal.name };
      this.announce(
        'review.waiting',
        `${data.user}'s agent has work for review in ${project.id}`,
        `/console/sessions/${session.id}`,
        data,
      );
    });
  }

  private announce(type: string, sentence: string, route: string, data: object): void {
    const url = this.address.public + route;
    this.webhooks
      .announce({ type, timestamp: new Date().toISOString(), text: `${sentence}: ${url}`, data: { ...data, url } })
      .catch((error: unknown) => this.logger.error(error));
  }
}
