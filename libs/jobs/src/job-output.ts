import { DomainError, type InputOf, JobStatus, type LogPosition, jsonBytes, readJobOutput } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import type { ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { adviceFor } from './advice.js';
import { EndNotes, endNotes } from './end-notes.js';
import { JobTracker } from './job-tracker.js';
import type { Job } from './job.entity.js';

/** Kept free in a result for what stands beside one job's output. */
const BESIDE_OUTPUT_BYTES = 600;
/** The notes on a job's end take room from the output, but never this last part of it. */
const MIN_OUTPUT_BYTES = 500;

export const ShownStatus = z.enum([...JobStatus.options, 'recovering']);

export const OutputFields = z.object({
  exit_code: z.int().optional(),
  signal: z.string().optional(),
  stdout_truncated: z.literal(true).optional(),
  stderr_truncated: z.literal(true).optional(),
  /** What the disk quota cost the log. */
  dropped_bytes: z.int().optional(),
  note: z.string().optional(),
  /** The ports that it has opened. */
  listening: z.array(z.int()).optional(),
  hint: z.string().optional(),
  ...EndNotes.shape,
  stdout_tail: z.string().optional(),
  stderr_tail: z.string().optional(),
});
export type OutputFields = z.infer<typeof OutputFields>;

export interface Reading {
  /** As it stood when the output was read. */
  job: Job;
  fields: OutputFields;
  /** Where the output ended, if it could be read. */
  end?: LogPosition;
}

type Wanted = Partial<Omit<InputOf<typeof readJobOutput>, 'jobId'>>;

export function outputBudget({ maxResultBytes }: ToolCall, jobCount = 1): number {
  return Math.floor(maxResultBytes / jobCount) - BESIDE_OUTPUT_BYTES;
}

@Injectable()
export class JobOutput {
  constructor(
    private readonly hub: RunnerHub,
    private readonly tracker: JobTracker,
  ) {}

  /** Output that cannot be had becomes a note: the job's status and exit code still stand. */
  async read(known: Job, call: ToolCall, wanted: Wanted = {}): Promise<Reading> {
    if (known.isFinished && known.startedAt === null) return { job: known, fields: endFields(known, call) };
    try {
      const room = wanted.maxBytes ?? outputBudget(call);
      const taken = (known.obstacle ?? known.destroyed) ? jsonBytes(endNotes(known, call)) : 0;
      const maxBytes = Math.max(room - taken, Math.min(room, MIN_OUTPUT_BYTES));
      const request = { jobId: known.id, ...wanted, maxBytes };
      const { state, stdout, stderr, ports } = await this.hub.callRunner(
        known.runnerKey,
        readJobOutput,
        request,
        call.signal,
      );
      const isNewer = known.canBecome(state.status);
      const stored = isNewer ? await this.tracker.apply(known.runnerKey, { ...state, jobId: known.id }) : known;
      // The row may have moved on since. Calling the job finished would then pass this output off as complete.
      const job = stored?.status === state.status ? stored : known;
      const fields: OutputFields = {
        ...endFields(job, call),
        ...(state.leftRunning && { note: LEFT_RUNNING }),
        ...adviceFor(job, `${stdout.text}\n${stderr.text}`, ports),
        stdout_truncated: stdout.truncated || undefined,
        stderr_truncated: stderr.truncated || undefined,
        dropped_bytes: stdout.droppedBytes + stderr.droppedBytes || undefined,
        stdout_tail: stdout.text || undefined,
        stderr_tail: stderr.text || undefined,
      };
      return { job, fields, end: { stdout: stdout.end, stderr: stderr.end } };
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return {
        job: known,
        fields: { ...endFields(known, call), note: known.problem ?? `No output now. ${error.message}` },
      };
    }
  }
}

const LEFT_RUNNING = 'It left a background process, whose output is not kept. Use run_job for a server or a watcher.';

function endFields(job: Job, call: ToolCall): OutputFields {
  const { exitCode, signal, problem } = job;
  return {
    exit_code: exitCode ?? undefined,
    signal: signal ?? undefined,
    note: problem ?? undefined,
    ...endNotes(job, call),
  };
}
