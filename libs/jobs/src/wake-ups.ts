import { Bus, defineTopic } from '@farhand/cluster';
import { Database, type Reader } from '@farhand/database';
import { type CallListener, CallObserver, type FinishedCall } from '@farhand/tooling';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In, IsNull } from 'typeorm';
import { Job } from './job.entity.js';
import { endNotes } from './end-notes.js';
import { WakeUp } from './wake-up.entity.js';

const MAX_PER_RESULT = 8;
const ARMED = defineTopic<string>('wakeUps.armed');

/** Tells a session of the jobs that it asked about, beside its next result. An owner who asked nothing costs no query. */
@Injectable()
@CallObserver()
export class WakeUps implements CallListener, OnModuleInit {
  private readonly logger = new Logger(WakeUps.name);
  /** The owners who may have a wake-up. The value is new each time that one is added. */
  private readonly owners = new Map<string, symbol>();

  constructor(
    @InjectRepository(WakeUp) private readonly stored: Reader<WakeUp>,
    @InjectRepository(Job) private readonly jobs: Reader<Job>,
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  async onModuleInit(): Promise<void> {
    const load = async (): Promise<void> => {
      for (const { ownerId } of await this.stored.find()) this.owners.set(ownerId, Symbol());
    };
    this.bus.on(ARMED).subscribe(({ payload: ownerId }) => this.owners.set(ownerId, Symbol()));
    this.bus.peerJoined.subscribe(() => void load().catch((error: unknown) => this.logger.error(error)));
    await load();
  }

  /** Returns the wake-up's id, which is an earlier one's if that asked for the same. */
  async add(wakeUp: WakeUp): Promise<string> {
    const { jobId, ownerId, sessionId } = wakeUp;
    const id = await this.database.inTurn([`wake-ups ${jobId}`], async (manager) => {
      const same = await manager.findOneBy(WakeUp, { jobId, ownerId, sessionId: sessionId ?? IsNull() });
      if (!same) await manager.upsert(WakeUp, wakeUp, ['id']);
      return (same ?? wakeUp).id;
    });
    this.bus.publish(ARMED, ownerId);
    return id;
  }

  async afterCall({ spec, call, sessions }: FinishedCall): Promise<Record<string, unknown> | undefined> {
    const { ownerId, isPerson } = call.principal;
    const mark = this.owners.get(ownerId);
    if (mark === undefined || isPerson || call.inCell || call.approvedFor || spec.listing === 'app') return undefined;
    const all = await this.stored.findBy({ ownerId });
    if (all.length === 0 && this.owners.get(ownerId) === mark) this.owners.delete(ownerId);
    const here = all.filter(({ sessionId }) => sessionId === null || sessions.some(({ id }) => id === sessionId));
    if (here.length === 0) return undefined;

    const ended = (await this.jobs.findBy({ id: In(here.map(({ jobId }) => jobId)) })).filter((job) => job.isFinished);
    const due = here.flatMap(({ id, jobId }) => ended.filter((job) => job.id === jobId).map((job) => ({ id, job })));
    const told = [];
    for (const { id, job } of due.slice(0, MAX_PER_RESULT)) {
      const { affected } = await this.database.write((manager) => manager.delete(WakeUp, { id }));
      if (affected === 1)
        told.push({
          wait_id: id,
          job_id: job.id,
          status: job.status,
          exit_code: job.exitCode ?? undefined,
          ...endNotes(job),
        });
    }
    return told.length > 0 ? { finished_jobs: told } : undefined;
  }
}
