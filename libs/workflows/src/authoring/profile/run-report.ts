import { basename } from 'node:path';
import { type Run, type Worker, inMinutes, minutesBetween } from './run.js';
import { type TranscriptRecord, callsIn } from './transcript.js';
import { type Counts, type Usage, countsOf, usageOf } from './usage.js';

type Totals = Counts & Pick<Usage, 'responses' | 'records' | 'recordSummed'>;

interface WorkerReport extends Omit<Worker, 'records'> {
  dispatchOffsetMin: number;
  usage: Totals;
  resultCharsByTool: Record<string, number>;
  resultCharsTotal: number;
}

interface RunReport extends Pick<Run, 'window' | 'milestones' | 'openingActivity'> {
  sessionId: string;
  transcriptPath: string;
  t0: string;
  milestoneOffsetsMin: Record<string, number>;
  checkpointWaitMin: number;
  main: Totals;
  workers: WorkerReport[];
  workerTotals: Totals;
  workerTurnsUnread?: true;
  resultCharsByTool: Record<string, number>;
}

/** A run's figures under the names that scripts written for workflow-server's profiler read. */
export function runReportOf({
  file,
  window,
  milestones,
  openingActivity,
  main,
  workers,
  workerTurnsUnread,
}: Run): RunReport {
  const offsets = Object.entries<string | undefined>(milestones).flatMap(([name, at]) =>
    at ? [[name, minutesBetween(window.start, at)] as const] : [],
  );
  return {
    ...{
      sessionId: basename(file, '.jsonl'),
      transcriptPath: file,
      t0: window.start,
      openingActivity,
      window,
      milestones,
    },
    milestoneOffsetsMin: Object.fromEntries(offsets),
    checkpointWaitMin: minutesWaited(main),
    main: totalsOf(main),
    workers: workers.map(({ records, ...worker }) => {
      const resultCharsByTool = resultChars(records);
      return {
        ...worker,
        dispatchOffsetMin: minutesBetween(window.start, worker.dispatchedAt ?? ''),
        usage: totalsOf(records),
        resultCharsByTool,
        resultCharsTotal: Object.values(resultCharsByTool).reduce((sum, chars) => sum + chars, 0),
      };
    }),
    workerTotals: totalsOf(workers.flatMap(({ records }) => records)),
    ...(workerTurnsUnread && { workerTurnsUnread }),
    resultCharsByTool: resultChars(main),
  };
}

function totalsOf(all: TranscriptRecord[]): Totals {
  const { responses, records, recordSummed, ...tokens } = usageOf(all);
  return { responses, records, ...countsOf(tokens), recordSummed };
}

function resultChars(records: TranscriptRecord[]): Record<string, number> {
  const blocks = records.flatMap(({ message }) => message.content);
  const tools = new Map(blocks.map(({ id, name }) => [id, name]));
  const chars = new Map<string, number>();
  for (const { tool_use_id, content } of blocks.filter((block) => block.tool_use_id)) {
    const tool = tools.get(tool_use_id) ?? 'unattributed';
    chars.set(tool, (chars.get(tool) ?? 0) + content);
  }
  return Object.fromEntries(chars);
}

/** From each question to the person until its answer. */
function minutesWaited(records: TranscriptRecord[]): number {
  const answeredAt = new Map(
    records.flatMap(({ timestamp, message }) =>
      message.content.map(({ tool_use_id }) => [tool_use_id, timestamp] as const),
    ),
  );
  const waits = callsIn(records)
    .filter(({ tool }) => tool === 'AskUserQuestion')
    .map(({ id = '', at = '' }) => Date.parse(answeredAt.get(id) ?? '') - Date.parse(at) || 0);
  return inMinutes(waits.reduce((sum, ms) => sum + ms, 0));
}
