import { Bus, Drain } from '@farhand/cluster';
import { Database } from '@farhand/database';
import { Public } from '@farhand/identity';
import { VERSION } from '@farhand/protocol';
import { Controller, Get, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { setTimeout as sleep } from 'node:timers/promises';

const PING_PATIENCE_MS = 2000;

@Public()
@Controller()
export class HealthController {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly drain: Drain,
  ) {}

  /** The process is alive. Starting it again would not mend what `readyz` reports. */
  @Get('healthz')
  health(): { status: 'ok'; version: string } {
    return { status: 'ok', version: VERSION };
  }

  @Get('readyz')
  async readiness(@Res() reply: FastifyReply): Promise<void> {
    const answers = this.database.ping().then(
      () => true,
      () => false,
    );
    const problems = [
      this.drain.hasBegun && 'draining',
      !(await Promise.race([answers, sleep(PING_PATIENCE_MS, false, { ref: false })])) && 'database',
      !this.bus.isUp && 'nats',
    ].filter(Boolean);
    void (problems.length > 0
      ? reply.status(503).send({ status: 'unavailable', problems })
      : reply.send({ status: 'ok' }));
  }
}
