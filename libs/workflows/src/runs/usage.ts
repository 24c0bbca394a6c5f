import { completedOf } from './position.js';
import type { RunEvent } from './run-event.entity.js';
import { WorkflowRun } from './run.entity.js';

type Counts = Map<string, number>;

export interface UsageReport {
  /** The activity that it is for, which may be behind the run by then. */
  of: string;
  usage: Record<string, unknown>;
  basis: 'delta' | 'cumulative';
}

/** The counts that workflow-server adds up. */
const TOKEN_FIELDS = ['input_tokens', 'output_tokens', 'total_tokens', 'subagent_tokens'];

/** workflow-server's view, and then sums of every number, which take in cumulative reports too. */
export function viewUsage(run: WorkflowRun, events: RunEvent[], agentId?: string): object {
  const all = events.filter(({ type }) => type === 'usage');
  const reports = all.filter(({ data }) => agentId === undefined || (data.agent_id ?? run.state.agentId) === agentId);
  const spans = spansOf(events);
  const latest = new Map<string, object>();
  for (const { data } of reports) {
    const agent = data.agent_id ?? 'unattributed';
    if (data.basis === 'cumulative')
      latest.set(agent, { ...latest.get(agent), ...Object.fromEntries(tokensIn(data.usage)) });
  }
  const measured = new Set(all.map(({ data }) => data.of));
  return {
    rows: reports.map(({ at, data: { of, usage, basis, agent_id } }) => ({
      ...{ activity: of, timestamp: new Date(at).toISOString(), usage, basis },
      ...{ agentId: agent_id, wall_clock_ms: spans.get(String(of)) },
    })),
    totals: costOf(reports).totals,
    cumulative_latest_by_agent: Object.fromEntries(latest),
    unstated_basis: 0,
    elapsed_ms: (events.at(-1)?.at ?? run.createdAt) - run.createdAt,
    wall_clock_ms_not_additive: true,
    activities_without_usage: [...new Set(completedOf(run.state))].filter((id) => !measured.has(id)),
    ...sumUsage(reports, run.state.agentId),
  };
}

/** A run with no reports has an unknown cost, which is not a cost of nothing. */
export function costOf(reports: RunEvent[]): { cost_known: boolean; rows: number; totals: object } {
  const totals: Counts = new Map();
  for (const { data } of reports.filter((report) => report.data.basis === 'delta'))
    for (const [name, value] of tokensIn(data.usage)) totals.set(name, (totals.get(name) ?? 0) + value);
  return { cost_known: reports.length > 0, rows: reports.length, totals: Object.fromEntries(totals) };
}

/** From each activity's first entry to its last exit. */
function spansOf(events: RunEvent[]): Counts {
  const [entered, spans]: [Counts, Counts] = [new Map<string, number>(), new Map<string, number>()];
  for (const {
    type,
    at,
    data: { activity = '' },
  } of events) {
    if (type === 'activity_entered' && !entered.has(activity)) entered.set(activity, at);
    if (type === 'activity_exited') spans.set(activity, at - (entered.get(activity) ?? at));
  }
  return spans;
}

function tokensIn(usage: unknown): [string, number][] {
  return numbersIn(usage).filter(([name]) => TOKEN_FIELDS.includes(name));
}

/** By their dotted paths. A list is detail about a figure that is given beside it. */
export function numbersIn(value: unknown, path?: string): [string, number][] {
  if (typeof value === 'number') return [[path ?? '', value]];
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => numbersIn(inner, path === undefined ? key : `${path}.${key}`));
}

/** A cumulative report is an agent's running total, so only what it adds to that agent's last one is counted. */
function sumUsage(events: RunEvent[], ownAgent: string): { total: object; by_activity: object; by_agent: object } {
  const total: Counts = new Map();
  const byActivity = new Map<string, Counts>();
  const byAgent = new Map<string, Counts>();
  for (const { data } of events) {
    const { of, usage, basis, agent_id = ownAgent } = data as typeof data & UsageReport;
    const agent = countsOf(byAgent, agent_id);
    for (const [name, value] of numbersIn(usage)) {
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
