import { z } from 'zod';
import { OpaqueId } from '../ids.js';
import { defineEvent, defineOperation } from '../operation.js';
import { Obstacle } from './sandbox.js';
import { JobOwner } from './undo.js';

export const JobId = OpaqueId;
export const MAX_JOB_SECS = 7 * 24 * 3600;

/** In the order in which a job passes through them. */
export const ACTIVE_JOB_STATUSES = ['queued', 'running', 'stop_requested'] as const;

/** `cancelled` never started. `lost` may have, and nobody saw it end. */
export const JobStatus = z.enum([
  ...ACTIVE_JOB_STATUSES,
  'completed',
  'failed',
  'stopped',
  'timed_out',
  'cancelled',
  'lost',
]);
export type JobStatus = z.infer<typeof JobStatus>;

export function isTerminal(status: JobStatus): boolean {
  return !ACTIVE_JOB_STATUSES.some((active) => active === status);
}

export const JobState = z.object({
  jobId: JobId,
  status: JobStatus,
  /** After the runner's cap. */
  timeoutSecs: z.int(),
  startedAt: z.int().optional(),
  endedAt: z.int().optional(),
  /** For a process that a signal ended, 128 plus the signal's number, as a shell has it. */
  exitCode: z.int32().optional(),
  signal: z.string().max(20).optional(),
  /** Why there is no exit code, as when it waits its turn, or, beside one, why output is missing. */
  problem: z.string().max(1000).optional(),
  /** Whether something that the command started still held its output when it ended. */
  leftRunning: z.boolean().optional(),
  obstacle: Obstacle.optional(),
  /** Names what it deleted or overwrote that Git does not hold, and the way back. */
  destroyed: z.string().max(2000).optional(),
  sourceBefore: z.string().max(200).optional(),
  sourceAfter: z.string().max(200).optional(),
});
export type JobState = z.infer<typeof JobState>;

export const ScriptLanguage = z.enum(['sh', 'bash', 'powershell', 'python', 'javascript', 'typescript']);
export type ScriptLanguage = z.infer<typeof ScriptLanguage>;

export const ShellName = z.enum(['sh', 'bash']);

export const Command = z.union([
  z.object({ argv: z.array(z.string()).min(1) }),
  z.object({ shell: z.string(), program: ShellName.optional(), login: z.boolean().optional() }),
  z.object({ script: z.string(), language: ScriptLanguage, args: z.array(z.string()) }),
]);
export type Command = z.infer<typeof Command>;

/** Starts a command of the caller's choosing. A job id that the runner knows starts nothing. */
export const startJob = defineOperation({
  name: 'jobs.start',
  scope: 'project',
  effect: 'repeatable',
  input: z.object({
    jobId: JobId,
    owner: JobOwner.optional(),
    command: Command,
    cwd: z.string().optional(),
    timeoutSecs: z.int().min(1),
    stdin: z.string().optional(),
    interactive: z.boolean().optional(),
    /** Fingerprint the source just before the process starts and just after it ends. */
    proof: z.boolean().optional(),
  }),
  output: JobState,
});

/** It has a name of its own so that an older runner refuses it, and does not run the command without a terminal. */
export const startJobInTerminal = defineOperation({ ...startJob, name: 'jobs.start_in_terminal' });

/** Answers for the jobs that the runner knows, and leaves out the rest. */
export const inspectJobs = defineOperation({
  name: 'jobs.inspect',
  scope: 'runner',
  effect: 'read',
  input: z.object({ jobIds: z.array(JobId) }),
  output: z.array(JobState),
});

export const stopJob = defineOperation({
  name: 'jobs.stop',
  scope: 'runner',
  effect: 'repeatable',
  input: z.object({ jobId: JobId }),
  output: JobState,
});

export const LogStream = z.enum(['stdout', 'stderr']);
export type LogStream = z.infer<typeof LogStream>;

/** How many bytes of each stream lie before a point in a job's output. */
export const LogPosition = z.object({ stdout: z.int().min(0), stderr: z.int().min(0) });
export type LogPosition = z.infer<typeof LogPosition>;

export const JobInputState = z.enum(['pending', 'written', 'closed']);

export const writeJobInput = defineOperation({
  name: 'jobs.input',
  scope: 'runner',
  effect: 'repeatable',
  input: z.object({ jobId: JobId, inputId: z.string().max(128), data: z.string(), close: z.boolean() }),
  output: z.object({
    state: JobInputState,
    replayed: z.boolean(),
    /** For a job with a terminal: where its output stood before the write. */
    screenAt: LogPosition.optional(),
  }),
});

export const LogExcerpt = z.object({
  text: z.string(),
  truncated: z.boolean(),
  /** What the disk quota cost this part of the log. */
  droppedBytes: z.int(),
  end: z.int(),
});
export type LogExcerpt = z.infer<typeof LogExcerpt>;

/** The state is read first, so the output of a job that it calls finished is complete. */
export const readJobOutput = defineOperation({
  name: 'jobs.output',
  scope: 'runner',
  effect: 'read',
  input: z.object({
    jobId: JobId,
    after: LogPosition.optional(),
    /** For both streams together, as JSON. */
    maxBytes: z.int().min(1),
    /** Only so many lines from the end, in place of a digest of the whole. */
    tailLines: z.int().min(1).optional(),
  }),
  output: z.object({
    state: JobState,
    stdout: LogExcerpt,
    stderr: LogExcerpt,
    /** Where it listens. With `after`, only those that this output names. */
    ports: z.array(z.int()).optional(),
  }),
});

/** For a person: both streams in the order in which they were printed, with the carriage returns of progress lines. */
export const readTranscript = defineOperation({
  name: 'jobs.transcript',
  scope: 'runner',
  effect: 'read',
  input: z.object({ jobId: JobId, after: LogPosition.optional(), maxBytes: z.int().min(1) }),
  output: z.object({
    /** Only without `after`, and only for a command of the caller's choosing. */
    command: z.string().optional(),
    pieces: z.array(z.object({ stream: LogStream, text: z.string() })),
    /** Some output before this is left out. */
    skipped: z.boolean(),
    position: LogPosition,
  }),
});

export const readJobLog = defineOperation({
  name: 'jobs.log',
  scope: 'runner',
  effect: 'read',
  input: z.object({
    jobId: JobId,
    stream: LogStream,
    startLine: z.int().min(1),
    /** Takes the place of `startLine`, to go on inside a line that is longer than a page. */
    startByte: z.int().min(0).optional(),
    limit: z.int().min(1),
    pattern: z.string().optional(),
    maxBytes: z.int().min(1),
  }),
  output: z.object({
    text: z.string(),
    /** The number of the text's first line, unless it holds matches, which carry their own. */
    startLine: z.int().optional(),
    totalLines: z.int(),
    droppedBytes: z.int(),
    next: z.union([z.object({ line: z.int() }), z.object({ byte: z.int() })]).optional(),
  }),
});

export const jobChanged = defineEvent({ name: 'jobs.changed', payload: JobState });

/** Sent a few times a second at most. */
export const jobPrinted = defineEvent({ name: 'jobs.printed', payload: z.object({ jobId: JobId }) });

export function describeCommand(command: Command): string {
  if ('shell' in command) return command.shell;
  if ('argv' in command) return command.argv.map((word) => (/^[^\s"']+$/.test(word) ? word : `'${word}'`)).join(' ');
  return `${command.language}: ${command.script}`;
}
