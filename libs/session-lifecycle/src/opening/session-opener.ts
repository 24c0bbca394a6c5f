import { Jobs } from '@farhand/jobs';
import { NavigationView, viewNavigation } from '@farhand/navigation';
import { ProjectDirectory } from '@farhand/projects';
import {
  DomainError,
  lspStatus,
  prepareUndo,
  readStorageNote,
  readUnaccepted,
  workspaceSummary,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Guards, Sessions, ShownGuards, showGuards } from '@farhand/sessions';
import type { ProjectCall, SessionCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { JobView, viewJob } from '../finishing/views.js';
import { RuleFiles } from './rule-files.js';
import { WorkspaceView, viewWorkspace } from './workspace-view.js';

const DIRTY_PATHS_SHOWN = 12;
const JOBS_SHOWN = 8;

export const OpenedSession = z.object({
  session_id: z.string(),
  session_ref: z.string(),
  project_ref: z.string(),
  resolved_project: z.string(),
  continuation: z.enum(['created', 'resumed_explicitly']),
  read_only: z.literal(true).optional(),
  guards: ShownGuards,
  workspace: WorkspaceView,
  /** What a command could destroy for good. */
  not_kept: z.string().optional(),
  /** What has gone from the project's sandbox, or is about to. */
  storage: z.string().optional(),
  /** What earlier sessions left, which this one's verdict takes in. */
  unaccepted_changes: z.string().optional(),
  semantic_navigation: NavigationView,
  /** Those of a resumed session that are still running. */
  jobs: z.array(JobView).optional(),
  instructions: z.object({
    status: z.enum(['available', 'none', 'unavailable']),
    sources: z
      .array(z.object({ path: z.string(), fingerprint: z.string().optional(), problem: z.string().optional() }))
      .optional(),
  }),
});
type OpenedSession = z.infer<typeof OpenedSession>;

/** Opens or resumes a session, and looks at its project. What cannot be observed is reported, and stops nothing. */
@Injectable()
export class SessionOpener {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly ruleFiles: RuleFiles,
    private readonly jobs: Jobs,
    private readonly hub: RunnerHub,
  ) {}

  /** Resumes `call.session` if there is one. The rest of the call is then `inSession`, whichever session that is. */
  async open(
    call: ProjectCall,
    instruction: string,
    guards?: Guards,
  ): Promise<{ opened: OpenedSession; inSession: SessionCall }> {
    const { principal, project, signal, session: resumed } = call;
    call.report({ project, session: resumed });
    const [session, workspace, navigation, instructions, undo, storage] = await Promise.all([
      resumed
        ? this.sessions.addInstruction(resumed, instruction).then(() => resumed)
        : this.sessions.open(principal, { project, instruction, guards }, signal),
      this.observe(call, () => this.workspace(call)),
      this.observe(call, () => this.navigation(call)),
      this.observe(call, () => this.instructions(call)),
      this.observe(call, () => this.hub.call(project, prepareUndo, {}, signal)),
      this.observe(call, () => this.hub.call(project, readStorageNote, {}, signal)),
    ]);
    call.report({ session });

    const { allowPatch } = await this.projects.byKey(principal, project.key);
    const left = await this.observe(call, () =>
      this.hub.call(project, readUnaccepted, { sessionId: session.id }, signal),
    );
    const running = resumed ? await this.jobs.activeIn(session.id) : [];
    const opened: OpenedSession = {
      session_id: session.id,
      session_ref: await this.sessions.refOf(principal, session),
      project_ref: await this.projects.refOf(principal, project),
      resolved_project: project.id,
      continuation: resumed ? 'resumed_explicitly' : 'created',
      read_only: !allowPatch || project.role === 'viewer' || undefined,
      guards: showGuards(session),
      workspace,
      not_kept: 'status' in undo ? undefined : undo.notKept,
      storage: 'status' in storage ? undefined : storage.note,
      unaccepted_changes: 'status' in left || !left.unaccepted ? undefined : describeUnaccepted(left.unaccepted),
      semantic_navigation: navigation,
      jobs: running.length > 0 ? running.slice(0, JOBS_SHOWN).map((job) => viewJob(job, this.jobs)) : undefined,
      instructions,
    };
    return { opened, inSession: { ...call, session, evidenceSession: session } };
  }

  private async workspace({ project, signal }: ProjectCall): Promise<WorkspaceView> {
    return viewWorkspace(await this.hub.call(project, workspaceSummary, { maxPaths: DIRTY_PATHS_SHOWN }, signal));
  }

  private async navigation({ project, signal }: ProjectCall): Promise<NavigationView> {
    return viewNavigation((await this.hub.call(project, lspStatus, { glance: true }, signal)).servers);
  }

  private async instructions({ project, signal }: ProjectCall): Promise<OpenedSession['instructions']> {
    const sources = await this.ruleFiles.list(project, signal);
    return sources.length > 0 ? { status: 'available', sources } : { status: 'none' };
  }

  private async observe<View>(
    { principal }: ProjectCall,
    look: () => Promise<View>,
  ): Promise<View | { status: 'unavailable'; reason: string }> {
    if (!principal.scopes.includes('project:read'))
      return { status: 'unavailable', reason: 'This token lacks project:read.' };
    try {
      return await look();
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return { status: 'unavailable', reason: error.explanation };
    }
  }
}

function describeUnaccepted({ paths, count }: { paths: string[]; count: number }): string {
  const more = count > paths.length ? ` and ${count - paths.length} more` : '';
  return `${paths.join(', ')}${more}, from an earlier session. They count as part of this one's work.`;
}
