import { Policies } from '@farhand/policies';
import { ProjectDirectory } from '@farhand/projects';
import {
  DomainError,
  PLANNING_FOLDERS,
  LruCache,
  makePlanningFolder,
  readWorkflowDefinitions,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Standing, Standings, judge } from '@farhand/session-lifecycle';
import { Sessions } from '@farhand/sessions';
import { type ProjectCall, type SessionCall, type ToolCall, requireRole, requireScopes } from '@farhand/tooling';
import { ValidationEvidence } from '@farhand/validation';
import { Injectable } from '@nestjs/common';
import { join } from 'node:path';
import type { Files } from '../definitions/model.js';
import type { EvidenceFacts } from '../format/evidence.js';
import type { Evidence, Place, RunHost } from '../runs/run-host.js';
import type { WorkflowRun } from '../runs/run.entity.js';

const NOWHERE: Place = { key: '' };

interface Observed {
  session: SessionCall['session'];
  selector: object;
  standing: Standing;
}

/** A run on a server: its files are a project's, reached through the runner, and its evidence is a session's. */
@Injectable()
export class ProjectHost implements RunHost {
  private readonly folders = new LruCache<{ stamp: string; files: Files }>(8);

  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly policies: Policies,
    private readonly standings: Standings,
    private readonly validation: ValidationEvidence,
    private readonly hub: RunnerHub,
  ) {}

  /** A planning folder's absolute path names a project too, if exactly one has it. */
  async placeOfCall(call: ToolCall, planningFolder?: string): Promise<Place> {
    const visible = !call.project && planningFolder ? await this.projects.visibleTo(call.principal) : [];
    const holders = visible.filter(({ root }) => planningFolder?.startsWith(join(root, PLANNING_FOLDERS, '/')));
    const project = call.project ?? (holders.length === 1 ? holders[0] : undefined);
    return project ? this.placeOf({ ...call, project }) : NOWHERE;
  }

  async placeOfRun({ projectKey, sessionId }: WorkflowRun, call: ToolCall): Promise<Place> {
    if (projectKey === null) return NOWHERE;
    const project = await this.projects.byKey(call.principal, projectKey);
    const session = sessionId === null ? undefined : await this.sessions.resolve(call.principal, sessionId);
    return this.placeOf({ ...call, project, session });
  }

  howToAsk({ publicUrl }: ToolCall, runId: string): string {
    return `Ask the user to answer it at ${publicUrl}/console/workflows/${runId}, and go on once they have.`;
  }

  private placeOf(call: ProjectCall): Place {
    const { project, session } = call;
    requireScopes(call.principal, ['project:read']);
    return {
      key: project.key,
      projectKey: project.key,
      projectId: project.id,
      sessionId: session?.id,
      definitions: () => this.definitions(call),
      admitFolder: () => this.admitFolder(call),
      makeFolder: (slug, marker) => this.makeFolder(call, slug, marker),
      evidence: session && (async () => this.evidence(await this.observe({ ...call, session }))),
      isClosed: async (sessionId) => (await this.sessions.byIds([sessionId])).every(({ closed }) => closed),
      evidenceOf: (sessionId) => this.evidenceOf(call, sessionId),
    };
  }

  private async evidenceOf(call: ToolCall, sessionId: string): Promise<Evidence | undefined> {
    try {
      const session = await this.sessions.resolve(call.principal, sessionId);
      const project = await this.projects.byKey(call.principal, session.projectKey ?? '');
      if (session.closed) return undefined;
      const observed = await this.observe({ ...call, project, session, evidenceSession: session });
      const { obstacleKind, changes } = observed.standing;
      const isGone = obstacleKind === 'project_unavailable' || changes?.baseline.state === 'missing';
      return isGone ? undefined : await this.evidence(observed);
    } catch (error) {
      if (error instanceof DomainError && ['unknown_session_id', 'unknown_project'].includes(error.kind))
        return undefined;
      throw error;
    }
  }

  private async definitions({ project, signal }: ProjectCall): Promise<Files> {
    const known = this.folders.get(project.key);
    const { stamp, files } = await this.hub.call(project, readWorkflowDefinitions, { known: known?.stamp }, signal);
    return known && !files ? known.files : this.folders.set(project.key, { stamp, files: new Map(files) }).files;
  }

  /** A folder that only names its run is not worth a person's approval, so `ask` lets it through. */
  private async admitFolder({ principal, project, session, evidenceSession }: ProjectCall): Promise<void> {
    requireScopes(principal, ['project:write']);
    requireRole(project, 'developer');
    if ((session ?? evidenceSession)?.denyWrite)
      throw new DomainError(
        'session_guard_denied',
        'This session may not write, and the run needs a planning folder.',
        'Ask the user.',
      );
    await this.policies.requireAllowed(project, 'edits');
  }

  private async makeFolder(call: ProjectCall, slug: string, marker: string): Promise<string> {
    const { project, signal } = call;
    await this.admitFolder(call);
    await this.hub.call(project, makePlanningFolder, { slug, marker }, signal);
    return join(project.root, PLANNING_FOLDERS, slug);
  }

  private async observe(call: SessionCall): Promise<Observed> {
    const selector = { session_id: await this.sessions.refOf(call.principal, call.session) };
    const standing = await this.standings.observe({ ...call, selector }, undefined);
    return { session: call.session, selector, standing };
  }

  private async evidence({ session, selector, standing }: Observed): Promise<Evidence> {
    const { changes, validation, review, unobserved } = standing;
    // No gate may be judged on a guess, whichever way it would fall.
    if (!changes || changes.baseline.state === 'missing') {
      const cause = `The session's changes cannot be seen, so its gates cannot be judged. ${unobserved ?? changes?.baseline.reason ?? ''}`;
      const next = session.closed ? 'It is closed: start the workflow anew in another.' : 'Call again when they can.';
      throw new DomainError('evidence_missing', cause.trim(), next);
    }
    // A gate asks about the work, and could never open if it waited for the end of its own run.
    const { acceptance, suggested_next_actions: calls = [] } = judge({ ...standing, workflow: undefined }, selector);
    const tests = await this.validation.testsOn(session.id, changes.fingerprint);
    const checks_changed = validation.reasonCodes.includes('checks_changed');
    const tests_changed = validation.reasonCodes.includes('tests_changed');
    const isClear =
      !validation.blocking &&
      !checks_changed &&
      !tests_changed &&
      validation.needed.every((check) => check.standing === 'passed');
    // A needed test check stands as passed when its only failures are old.
    const tests_passed = isClear && (tests.passed || validation.needed.some(({ check }) => /^test\b/.test(check)));
    const facts: EvidenceFacts = {
      tests_passed,
      tests_failed: tests.failed && !tests_passed,
      checks_passed: validation.reasonCodes.length === 0,
      checks_changed,
      tests_changed,
      reviewed: review?.reviewed ?? false,
      ready_for_review: acceptance.state === 'ready_for_review',
      changed_files: changes.total,
    };
    return {
      facts,
      calls,
      fingerprint: changes.fingerprint,
      verdict: acceptance.state,
      reasons: acceptance.reason_codes,
    };
  }
}
