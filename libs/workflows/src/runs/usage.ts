import type { RunEvent } from './run-event.entity.js';

type Counts = Map<string, number>;

export interface UsageReport {
  /** The activity that it is for, which may be behind the run by then. */
  of: string;
  usage: Record<string, unknown>;
  basis: 'delta' | 'cumulative';
}

/** A cumulative report is an agent's running total, so only what it adds to that agent's last one is counted. */
export function sumUsage(events: RunEvent[]): { total: object; by_activity: object; by_agent: object } {
  const total: Counts = new Map();
  const byActivity = new Map<string, Counts>();
  const byAgent = new Map<string, Counts>();
  for (const { data } of events) {
    const { of, usage, basis, agent_id = '' } = data as typeof data & UsageReport;
    const agent = countsOf(byAgent, agent_id);
    for (const [name, value] of Object.entries(usage)) {
      if (typeof value !== 'number') continue;
      const added = basis === 'delta' ? value : Math.max(0, value - (agent.get(name) ?? 0));
      for (const counts of [total, agent, countsOf(byActivity, of)]) counts.set(name, (counts.get(name) ?? 0) + added);
    }
  }
  const shown = (groups: Map<string, Counts>): object =>
    Object.fromEntries([...groups].map(([key, counts]) => [key, Object.fromEntries(counts)]));
  return { total: Object.fromEntries(total), by_activity: shown(byActivity), by_agent: shown(byAgent) };
}

function countsOf(groups: Map<string, Counts>, key: string): Counts {
  const counts = groups.get(key) ?? new Map<string, number>();
  groups.set(key, counts);
  return counts;
}
