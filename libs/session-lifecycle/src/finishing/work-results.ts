import { type DiffResult, DomainError, describeLeak, readDiff } from '@farhand/protocol';
import { type Decision, Decisions, SealedDiffs } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import type { Session } from '@farhand/sessions';
import type { SessionCall } from '@farhand/tooling';
import { type NeededCheck, ValidationEvidence, type ValidationSummary } from '@farhand/validation';
import type { CheckView, DecisionView, DiffView, WorkResult } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { viewWorkspace } from '../opening/workspace-view.js';
import { OutputReceipts, TaskOutputs, viewOutputs } from './output-receipts.js';
import { Standings } from './standing.js';
import { judge } from './verdict.js';

const MAX_FILES = 2000;
const RUNS_CONSIDERED = 100;

type Run = ValidationSummary['events'][number];

/** A session's work as a person is shown it. Looking records nothing, and counts as no review. */
@Injectable()
export class WorkResults {
  constructor(
    private readonly standings: Standings,
    private readonly receipts: OutputReceipts,
    private readonly validation: ValidationEvidence,
    private readonly sealedDiffs: SealedDiffs,
    private readonly decisions: Decisions,
    private readonly hub: RunnerHub,
  ) {}

  async of(call: SessionCall, { id, title, closed }: Session): Promise<WorkResult> {
    const [standing, seal, [decision], { events: runs }] = await Promise.all([
      this.receipts.recheck(call).then((outputs) => this.standings.observe(call, outputs)),
      this.sealedDiffs.latest(id),
      this.decisions.of(id, 1),
      this.validation.summary(id, RUNS_CONSIDERED),
    ]);
    const { acceptance, task_outcome, notes = [] } = judge(standing, {});
    const { workspace, outputs, unobserved, leaks } = standing;
    const source = standing.changes?.baseline.state === 'missing' ? undefined : standing.changes;
    return {
      ...{ session_id: id, title, closed, project: call.project.id, acceptance, notes },
      fingerprint: source?.fingerprint,
      changes: source && {
        files: source.files.slice(0, MAX_FILES),
        total: source.total,
        additions: source.additions,
        deletions: source.deletions,
      },
      unavailable: source ? undefined : (unobserved ?? standing.changes?.baseline.reason),
      workspace: workspace?.isRepository ? viewWorkspace(workspace) : undefined,
      blocking_reasons: task_outcome.blocking_reasons ?? [],
      secrets: leaks?.total
        ? { places: leaks.leaks.map(describeLeak), total: leaks.total, digest: leaks.digest }
        : undefined,
      ...standing.validation.comparison,
      departures: standing.validation.departures.map(({ tests, clearedBy, ...rest }) => ({
        ...rest,
        tests: tests?.names ?? [],
        test_count: tests?.count ?? 0,
        cleared_by: clearedBy,
      })),
      checks: checksOf(standing.validation.needed, runs, standing.changes?.fingerprint),
      task_outputs: outputs && TaskOutputs.parse(viewOutputs(outputs)),
      sealed: seal && { id: seal.id, fingerprint: seal.fingerprint, changes: seal.changes },
      decision: decision && viewDecision(decision),
      console_url: `${call.publicUrl}/console/sessions/${id}`,
    };
  }

  /** Rejects with `snapshot_changed` unless the source is still at that fingerprint. */
  async liveDiff(
    { project, session, signal }: SessionCall,
    fingerprint: string,
    maxBytes: number,
    paths: string[] = [],
  ): Promise<DiffView> {
    const comparison = { kind: 'session', sessionId: session.id } as const;
    const diff = await this.hub.call(
      project,
      readDiff,
      { comparison, paths, maxBytes, withText: true, maxFiles: 0 },
      signal,
    );
    if (diff.fingerprint === fingerprint) return viewDiff(diff);
    throw new DomainError('snapshot_changed', 'The source has changed since this page was loaded.', 'Review it again.');
  }

  async sealedDiff({ project }: SessionCall, id: string, maxBytes: number, paths: string[] = []): Promise<DiffView> {
    return viewDiff(await this.sealedDiffs.page(project, id, { paths, maxBytes, withText: true, maxFiles: 0 }));
  }
}

function viewDiff({ sections, next, caveat }: DiffResult): DiffView {
  return { sections, caveat, cut_at: next && next.offset > 0 ? sections.at(-1)?.path : undefined };
}

function viewDecision({
  verdict,
  reviewer,
  fingerprint,
  decidedAt,
  hasPatch,
  omitted,
  branch,
  commit,
}: Decision): DecisionView {
  return {
    verdict,
    reviewer,
    fingerprint,
    omitted,
    at: decidedAt,
    has_patch: hasPatch,
    branch: branch ?? undefined,
    commit: commit ?? undefined,
  };
}

/** The needed checks, and then the latest run of each other one. `runs` is newest first. */
function checksOf(needed: NeededCheck[], runs: Run[], fingerprint: string | undefined): CheckView[] {
  const checks = new Map<string, CheckView>();
  for (const { check, standing, job_id } of needed) {
    const run = runs.find((candidate) => candidate.job_id === job_id && candidate.check === check);
    checks.set(check, { label: check, standing, job_id, is_needed: true, detail: run && detailOf(run) });
  }
  for (const run of runs) {
    const label = [run.check ?? run.command, run.narrowed_to].filter(Boolean).join(' ');
    if (checks.has(label)) continue;
    checks.set(label, {
      label,
      standing: standingOf(run, fingerprint),
      job_id: run.job_id,
      is_needed: false,
      detail: detailOf(run),
    });
  }
  return [...checks.values()];
}

function standingOf({ status, source = '' }: Run, fingerprint = ''): CheckView['standing'] {
  if (status === 'running') return status;
  if (source === 'unproven' || source === '' || fingerprint === '') return status === 'failed' ? status : 'unproven';
  if (!fingerprint.startsWith(source)) return 'stale';
  if (status === 'failed_as_expected') return 'failed';
  return status === 'passed' || status === 'failed' || status === 'zero_tests' ? status : 'not_run';
}

function detailOf({ tests_passed, tests_failed, errors_count, failed_tests }: Run): string | undefined {
  const counts = [
    tests_passed && `Tests passed: ${tests_passed}`,
    tests_failed && `Failed: ${tests_failed}`,
    errors_count && `Errors: ${errors_count}`,
  ];
  return [...counts, failed_tests].filter(Boolean).join(' · ') || undefined;
}
