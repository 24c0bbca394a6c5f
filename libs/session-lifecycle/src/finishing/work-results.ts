import { ChangedFile, type DiffResult, DomainError, isGenerated, noteForPerson, readDiff } from '@farhand/protocol';
import { Decisions, Revisions, SealedPages, viewDecision } from '@farhand/review';
import { RunnerHub } from '@farhand/runners';
import type { Session } from '@farhand/sessions';
import type { SessionCall } from '@farhand/tooling';
import { ValidationEvidence } from '@farhand/validation';
import type { ChangedFileView, DiffView, WorkResult } from '@farhand/view-models';
import { Injectable } from '@nestjs/common';
import { viewWorkspace } from '../opening/workspace-view.js';
import { RUNS_CONSIDERED, viewEvidence } from './evidence-view.js';
import { OutputReceipts, TaskOutputs, viewOutputs } from './output-receipts.js';
import { Standings } from './standing.js';

const MAX_FILES = 2000;

/** A session's work as a person is shown it. Looking records nothing, and counts as no review. */
@Injectable()
export class WorkResults {
  constructor(
    private readonly standings: Standings,
    private readonly receipts: OutputReceipts,
    private readonly validation: ValidationEvidence,
    private readonly revisions: Revisions,
    private readonly sealed: SealedPages,
    private readonly decisions: Decisions,
    private readonly hub: RunnerHub,
  ) {}

  async of(call: SessionCall, { id, title, closed }: Session): Promise<WorkResult> {
    const [standing, seal, [decision], { events: runs }] = await Promise.all([
      this.receipts.recheck(call).then((outputs) => this.standings.observe(call, outputs)),
      this.revisions.latest(id),
      this.decisions.of(id, 1),
      this.validation.summary(id, RUNS_CONSIDERED),
    ]);
    const { workspace, outputs } = standing;
    const source = standing.changes?.baseline.state === 'missing' ? undefined : standing.changes;
    return {
      ...{ session_id: id, title, closed, project: call.project.id },
      ...viewEvidence(standing, runs),
      task_outputs: outputs && TaskOutputs.parse(viewOutputs(outputs)),
      fingerprint: source?.fingerprint,
      changes: source && {
        files: generatedLast(source.files).slice(0, MAX_FILES),
        total: source.total,
        additions: source.additions,
        deletions: source.deletions,
      },
      unavailable: source ? undefined : standing.obstacleForPerson,
      workspace: workspace?.isRepository ? viewWorkspace(workspace) : undefined,
      sealed: seal && { id: seal.id, number: seal.number, fingerprint: seal.fingerprint, changes: seal.changes },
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
    return viewDiff(await this.sealed.page(project, id, { paths, maxBytes, withText: true, maxFiles: 0 }));
  }
}

function viewDiff({ sections, next, caveat }: DiffResult): DiffView {
  return {
    sections,
    caveat: noteForPerson(caveat),
    cut_at: next && next.offset > 0 ? sections.at(-1)?.path : undefined,
  };
}

function generatedLast(files: ChangedFile[]): ChangedFileView[] {
  const generated = files
    .filter(({ path }) => isGenerated(path))
    .map((file) => ({ ...file, generated: true as const }));
  return [...files.filter(({ path }) => !isGenerated(path)), ...generated];
}
