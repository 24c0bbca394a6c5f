import { DomainError } from '@farhand/protocol';
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { readJsonFile } from '../read-library.js';
import { type Call, type TranscriptRecord, callsIn, readTranscript } from './transcript.js';

/** A run that enters one of these is workflow-server's `meta`, which only sets up the run that does the work. */
const META_ACTIVITIES = [
  'discover-session',
  'initialize-session',
  'resolve-target',
  'dispatch-client-workflow',
  'end-workflow',
];
const DISPATCHING = ['Agent', 'Task'];
const Dispatch = z.object({ description: z.string().optional(), toolUseId: z.string().optional() });

export interface Worker {
  agentId: string;
  description?: string;
  dispatchedAt?: string;
  records: TranscriptRecord[];
}

type Milestone = 'startSession' | 'firstWorker' | 'firstCheckpoint' | 'clientFirstActivity' | 'openingComplete';

/** The part of a Claude Code session that lies in a window. */
export interface Run {
  file: string;
  window: { mode: 'startup' | 'full'; start: string; end: string; closedBy: string; minutes: number };
  milestones: Partial<Record<Milestone, string>>;
  openingActivity?: string;
  main: TranscriptRecord[];
  /** Those that were dispatched in the window, each with all of its turns. */
  workers: Worker[];
  workerTurnsUnread: boolean;
  unreadable: number;
}

export async function readRun(file: string, mode: Run['window']['mode']): Promise<Run> {
  const { records, unreadable } = await readTranscript(file);
  const main = records.filter(({ isSidechain }) => !isSidechain);
  const calls = callsIn(main);
  const folder = join(file.replace(/\.jsonl$/, ''), 'subagents');
  const found = await readWorkers(folder, calls);
  const inline = records.filter(({ isSidechain }) => isSidechain);
  const workers = withInlineTurns(found.workers, inline);
  if (![main, ...workers.map((worker) => worker.records)].flat().some(({ message }) => message.usage))
    throw new DomainError(
      'invalid_arguments',
      `${file} holds no response with token usage.`,
      "Give a Claude Code session's .jsonl file.",
    );

  const { milestones, openingActivity } = milestonesOf(calls);
  const times = main.flatMap(({ timestamp }) => timestamp ?? []);
  const cut = mode === 'startup' ? milestones.openingComplete : undefined;
  const [start = '', end = ''] = [times[0], cut ?? times.at(-1)];
  const isInside = (at = ''): boolean => cut === undefined || Date.parse(at) <= Date.parse(cut);
  return {
    ...{ file, milestones, openingActivity, unreadable: unreadable + found.unreadable },
    window: {
      mode,
      start,
      end,
      closedBy: cut ? 'openingComplete' : 'transcript-end',
      minutes: minutesBetween(start, end),
    },
    main: main.filter(({ timestamp }) => isInside(timestamp)),
    workers: workers
      .filter(({ dispatchedAt }) => isInside(dispatchedAt))
      .sort((a, b) => (a.dispatchedAt ?? '').localeCompare(b.dispatchedAt ?? '')),
    workerTurnsUnread: !existsSync(folder) && (inline.length > 0 || milestones.firstWorker !== undefined),
  };
}

export function minutesBetween(from: string, to: string): number {
  return inMinutes(Date.parse(to) - Date.parse(from));
}

export function inMinutes(ms: number): number {
  return Math.round(ms / 6000) / 10 || 0;
}

async function readWorkers(folder: string, calls: Call[]): Promise<{ workers: Worker[]; unreadable: number }> {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const callTimes = new Map(calls.map(({ id, at }) => [id, at]));
  const workers: Worker[] = [];
  let unreadable = 0;
  for (const name of names.filter((each) => each.endsWith('.jsonl')).sort()) {
    const { records, unreadable: lost } = await readTranscript(join(folder, name));
    const about = join(folder, name.replace(/\.jsonl$/, '.meta.json'));
    const { description, toolUseId = '' } = existsSync(about) ? readJsonFile(about, Dispatch) : {};
    const dispatchedAt = callTimes.get(toolUseId) ?? records[0]?.timestamp;
    if (records.length > 0) workers.push({ agentId: basename(name, '.jsonl'), description, dispatchedAt, records });
    unreadable += lost;
  }
  return { workers, unreadable };
}

/** Older versions of Claude Code wrote the workers' turns into the main file. */
function withInlineTurns(workers: Worker[], inline: TranscriptRecord[]): Worker[] {
  const byId = new Map(workers.map((worker) => [worker.records[0]?.agentId ?? worker.agentId, worker]));
  const all = [...workers];
  for (const record of inline) {
    const { agentId = 'sidechain', timestamp } = record;
    const worker = byId.get(agentId) ?? { agentId, dispatchedAt: timestamp, records: [] };
    if (!byId.has(agentId)) all.push(worker);
    byId.set(agentId, worker);
    worker.records.push(record);
  }
  return all;
}

function milestonesOf(calls: Call[]): Pick<Run, 'milestones' | 'openingActivity'> {
  const first = (...tools: string[]): string | undefined => calls.find(({ tool }) => tools.includes(tool))?.at;
  const moves = calls.filter(({ tool }) => tool === 'next_activity');
  const ofMeta = new Set(
    moves
      .filter(({ input }) => META_ACTIVITIES.includes(input.activity_id ?? ''))
      .map(({ input }) => input.session_index),
  );
  // The move after the one into the opening activity reports that it is done.
  const opening = moves.find(({ input }) => !ofMeta.has(input.session_index));
  const next = opening && moves[moves.indexOf(opening) + 1];
  return {
    openingActivity: opening?.input.activity_id,
    milestones: {
      startSession: first('start_session'),
      firstWorker: first(...DISPATCHING),
      firstCheckpoint: first('present_checkpoint'),
      clientFirstActivity: opening?.at,
      openingComplete: next?.at,
    },
  };
}
