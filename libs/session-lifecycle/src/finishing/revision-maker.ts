import { SideBySide, sha256Url } from '@farhand/protocol';
import { Decisions, Revision, Revisions } from '@farhand/review';
import type { SessionCall } from '@farhand/tooling';
import { ValidationEvidence } from '@farhand/validation';
import { Injectable } from '@nestjs/common';
import { RUNS_CONSIDERED, viewEvidence } from './evidence-view.js';
import type { Standing } from './standing.js';

/** So many files of changed tests and checks are kept before and after. */
const SIDES_KEPT = 20;

/** Turns a session's standing into a revision, and puts that before the project's people. */
@Injectable()
export class RevisionMaker {
  constructor(
    private readonly revisions: Revisions,
    private readonly decisions: Decisions,
    private readonly validation: ValidationEvidence,
  ) {}

  /** Nothing if there is nothing to judge, or if the standing is not about one state of the source. */
  async make(call: SessionCall, standing: Standing, summary?: string): Promise<Revision | undefined> {
    const { changes, leaks, sourceMoved } = standing;
    if (changes?.baseline.tree === undefined || !leaks || sourceMoved || changes.total + leaks.total === 0)
      return undefined;
    const { fingerprint } = changes;
    const evidence = viewEvidence(standing, (await this.validation.summary(call.session.id, RUNS_CONSIDERED)).events);
    const sides = new Map<string, SideBySide>();
    for (const departure of evidence.departures) {
      departure.side_keys = [];
      for (const path of departure.paths.slice(0, Math.max(1, SIDES_KEPT - sides.size))) {
        const file = await this.validation.sideBySide(call, fingerprint, path);
        const key = sha256Url(JSON.stringify(file));
        sides.set(key, file);
        departure.side_keys.push(key);
      }
    }
    const revision = await this.revisions.make(call, { fingerprint, evidence, sides, summary });
    await this.decisions.request(call, revision);
    return revision;
  }
}
