import {
  DomainError,
  type InputOf,
  type LogPosition,
  type OutputOf,
  isTerminal,
  sha256Url,
  writeJobInput,
} from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { filter, firstValueFrom, map, of, timeout } from 'rxjs';
import { Handles } from '../connection/handles.js';
import { fileError } from '../files/file-errors.js';
import { JobFiles } from './job-files.js';
import { JobQueue } from './job-queue.js';
import { SupervisorLink } from './supervisor-link.js';
import { RecordFile, stdinOf } from './supervisor/records.js';
import { unknownJob } from './unknown-job.js';

const MAX_WRITES = 1000;
const DELIVERY_PATIENCE_MS = 2000;

type Request = InputOf<typeof writeJobInput>;

interface Write {
  inputId: string;
  digest: string;
  /** Where its data ends in the job's input file. */
  upTo: number;
  close: boolean;
}

/** Input goes through a file and a ledger, so it arrives once and in order whatever restarts, and may precede the start. */
@Injectable()
export class JobInput implements OnModuleInit {
  constructor(
    private readonly files: JobFiles,
    private readonly queue: JobQueue,
    private readonly supervisor: SupervisorLink,
  ) {}

  onModuleInit(): void {
    this.queue.changes.subscribe(({ jobId, status }) => {
      if (status === 'running' && this.queue.orderOf(jobId)?.stdin === 'interactive') this.feed(jobId);
    });
  }

  @Handles(writeJobInput)
  async write(request: Request): Promise<OutputOf<typeof writeJobInput>> {
    const { jobId, inputId, data, close } = request;
    const screenAt = this.queue.orderOf(jobId)?.tty ? await this.endOfOutput(jobId) : undefined;
    const status = this.queue.state(jobId)?.status;
    if (!status) throw unknownJob();
    const writes = this.ledger(jobId).read() ?? [];
    const digest = sha256Url(JSON.stringify([data, close]));
    const earlier = writes.find((write) => write.inputId === inputId);
    if (earlier && earlier.digest !== digest) {
      throw new DomainError('job_input_conflict', 'That input_id was used for other data.', 'Use a new input_id.');
    }
    if (earlier && isTerminal(status)) return { state: 'closed', replayed: true };
    if (isTerminal(status)) throw closedInput('The job has ended.');

    const { upTo } = earlier ?? this.append(request, digest, writes);
    this.feed(jobId);
    const delivered = status !== 'queued' && (await this.delivery(jobId, upTo));
    return { state: !delivered ? 'pending' : close ? 'closed' : 'written', replayed: earlier !== undefined, screenAt };
  }

  private async endOfOutput(jobId: string): Promise<LogPosition> {
    const [out, err] = await Promise.all([this.files.log(jobId, 'stdout'), this.files.log(jobId, 'stderr')]);
    return { stdout: out.size, stderr: err.size };
  }

  private append({ jobId, inputId, data, close }: Request, digest: string, writes: Write[]): Write {
    const last = writes.at(-1);
    if (this.queue.orderOf(jobId)?.stdin !== 'interactive') throw closedInput('The job is not interactive.');
    if (last?.close) throw closedInput("The job's stdin was closed by an earlier write.");
    if (writes.length >= MAX_WRITES && !close) {
      throw new DomainError('too_large', `A job takes ${MAX_WRITES} writes.`, 'Close its stdin.');
    }
    const start = last?.upTo ?? 0;
    try {
      // By position, to overwrite what a killed runner wrote and never entered in the ledger.
      const file = openSync(stdinOf(this.files.dir(jobId)), constants.O_WRONLY | constants.O_CREAT, 0o600);
      try {
        const bytes = Buffer.from(data);
        for (let at = 0; at < bytes.length;) at += writeSync(file, bytes, at, bytes.length - at, start + at);
      } finally {
        closeSync(file);
      }
      const write = { inputId, digest, upTo: start + Buffer.byteLength(data), close };
      this.ledger(jobId).write([...writes, write]);
      return write;
    } catch (error) {
      throw fileError(error, "the job's input");
    }
  }

  private feed(jobId: string): void {
    const last = this.ledger(jobId).read()?.at(-1);
    if (last) this.supervisor.tell({ type: 'feed', id: jobId, upTo: last.upTo, close: last.close });
  }

  private delivery(jobId: string, upTo: number): Promise<boolean> {
    return firstValueFrom(
      this.supervisor.reports.pipe(
        filter((report) => report.id === jobId && report.type === 'fed' && report.upTo >= upTo),
        map(() => true),
        timeout({ first: DELIVERY_PATIENCE_MS, with: () => of(false) }),
      ),
    );
  }

  private ledger(jobId: string): RecordFile<Write[]> {
    return new RecordFile(join(this.files.dir(jobId), 'inputs.json'));
  }
}

function closedInput(cause: string): DomainError {
  return new DomainError(
    'job_input_closed',
    cause,
    'To send input, start a job with tty=true, or with run_process and interactive=true.',
  );
}
