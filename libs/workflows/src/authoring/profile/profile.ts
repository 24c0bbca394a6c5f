import type { Run } from './run.js';
import { callsIn } from './transcript.js';
import { type Usage, responsesIn, totalOf, usageOf } from './usage.js';

const MILESTONES = ['discover', 'start_session', 'dispatch_child', 'get_workflow', 'next_activity', 'get_activity'];

export interface Profile extends Pick<Run, 'window' | 'workerTurnsUnread'> {
  total: Usage;
  orchestrator: Usage;
  workers: Usage;
  by_worker: Record<string, Usage>;
  /** What had been spent when each step of the start, and then each activity, was called for. */
  timeline: { at: string; event: string; orchestrator_tokens: number; worker_tokens: number }[];
  unreadable_lines: number;
}

export function profileOf(run: Run): Profile {
  const { main, workers, window, workerTurnsUnread, unreadable } = run;
  const ofWorkers = workers.flatMap(({ records }) => records);
  return {
    total: usageOf([...main, ...ofWorkers]),
    orchestrator: usageOf(main),
    workers: usageOf(ofWorkers),
    by_worker: Object.fromEntries(
      workers.map(({ agentId, records }) => [records[0]?.agentId ?? agentId, usageOf(records)]),
    ),
    timeline: timelineOf(run),
    ...{ window, workerTurnsUnread, unreadable_lines: unreadable },
  };
}

function timelineOf({ main, workers }: Run): Profile['timeline'] {
  const spent = { orchestrator_tokens: 0, worker_tokens: 0 };
  const sides = [
    ['orchestrator_tokens', main],
    ['worker_tokens', workers.flatMap(({ records }) => records)],
  ] as const;
  return sides
    .flatMap(([side, all]) => responsesIn(all).map((each) => ({ ...each, side, at: each.records[0]?.timestamp ?? '' })))
    .sort((a, b) => a.at.localeCompare(b.at))
    .flatMap(({ side, at, tokens, records }) => {
      spent[side] += totalOf(tokens);
      return callsIn(records)
        .filter(({ tool }) => MILESTONES.includes(tool))
        .map(({ tool, input }) => ({
          at,
          event: `${tool} ${input.activity_id ?? input.workflow_id ?? ''}`.trim(),
          ...spent,
        }));
    });
}
