import { DomainError, jsonBytes, readCheckReport } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type SessionCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { CheckLedger } from '../check-ledger.js';
import { RunFindings, findingsOf, shorten } from '../run-findings.js';
import { ValidationEvent, ValidationSummary, statusOfHistory, summarise } from '../summary.js';

const MAX_EVENTS = 100;

const DetailedEvent = ValidationEvent.extend({ diagnostics: RunFindings.optional() });
type DetailedEvent = z.infer<typeof DetailedEvent>;

const spec = defineTool({
  name: 'validation_summary',
  aliases: ['read_validation_summary'],
  description:
    "List a session's checks, newest first, with their failed tests and diagnostics, and which failures are unresolved. Runs nothing. finish_coding_task says whether they hold for the current source.",
  category: 'validation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'session',
  input: z.strictObject({
    limit: z
      .int()
      .transform((limit) => Math.min(Math.max(limit, 1), MAX_EVENTS))
      .meta({ minimum: 1, maximum: MAX_EVENTS })
      .default(20),
  }),
  output: z.object({ validation: ValidationSummary.extend({ events: z.array(DetailedEvent) }) }),
});

@Tool(spec)
export class ReadValidationSummary {
  constructor(
    private readonly ledger: CheckLedger,
    private readonly hub: RunnerHub,
  ) {}

  async run({ limit }: Input<typeof spec>, call: SessionCall): Promise<Output<typeof spec>> {
    const runs = await this.ledger.evidenceOf(call.session.id);
    const summary = summarise(runs, limit);
    const events = await this.withFindings(summary.events, call);
    const validation = { ...summary, status: statusOfHistory(runs), events };
    // The oldest findings give way first, and an event only once none are left.
    const excess = (): number => jsonBytes({ validation }) - call.maxResultBytes;
    let toCut = excess();
    for (const { diagnostics } of events.toReversed()) if (diagnostics) toCut -= shorten(diagnostics, toCut);
    while (excess() > 0 && events.pop()) validation.events_omitted = (validation.events_omitted ?? 0) + 1;
    return { validation };
  }

  /** A job has one report for all of its checks, which goes with one that failed if any did. */
  private withFindings(events: DetailedEvent[], call: SessionCall): Promise<DetailedEvent[]> {
    const bearers = new Map<string, DetailedEvent>();
    for (const event of events.filter(({ check, status }) => check && status !== 'running'))
      if (!bearers.has(event.job_id) || event.status === 'failed') bearers.set(event.job_id, event);
    return Promise.all(
      events.map(async (event) =>
        bearers.get(event.job_id) === event
          ? { ...event, diagnostics: await this.findings(event.job_id, call) }
          : event,
      ),
    );
  }

  /** A diagnostic may quote the source, so reports stay on the runner. */
  private async findings(jobId: string, { project, signal }: SessionCall): Promise<RunFindings> {
    try {
      const report = await this.hub.callRunner(project.runnerKey, readCheckReport, { jobId }, signal);
      return report ? findingsOf(report) : { available: false, reason: 'The runner has no report of it.' };
    } catch (error) {
      if (error instanceof DomainError) return { available: false, reason: error.message };
      throw error;
    }
  }
}
