import { DomainError } from '@farhand/protocol';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { ProjectAccess, SessionAccess } from '../declaration/extensions.js';
import type { Principal } from '../declaration/principal.js';
import type { ProjectHandle, SessionHandle } from '../declaration/tool-call.js';
import type { ToolSpec } from '../declaration/tool.js';
import type { CommonArguments } from './common-arguments.js';
import { requireSessionControl } from './guards.js';

interface Targets {
  project?: ProjectHandle;
  session?: SessionHandle;
  evidenceSession?: SessionHandle;
  /** The session that `_wc.record` named. */
  recorder?: SessionHandle;
}

/** Turns a call's selectors into a project and sessions that the caller may use. Nothing is remembered between calls. */
@Injectable()
export class CallTargets implements OnModuleInit {
  private projects!: ProjectAccess;
  private sessions!: SessionAccess;

  constructor(private readonly modules: ModuleRef) {}

  /** The modules that provide these import this one, so it cannot import them. */
  onModuleInit(): void {
    this.projects = this.modules.get(ProjectAccess, { strict: false });
    this.sessions = this.modules.get(SessionAccess, { strict: false });
  }

  async resolve(principal: Principal, { target, effect }: ToolSpec, common: CommonArguments): Promise<Targets> {
    const record = common._wc?.record ?? common.recording_session_id;
    const session = common.session_id ? await this.sessions.resolve(principal, common.session_id) : undefined;
    const recorder = record ? await this.sessions.resolve(principal, record) : undefined;
    if (recorder) requireSessionControl(recorder);
    // A change must say where it belongs: one that had only forgotten its session could not be undone.
    const mayBeUnnamed = target === 'project' && effect === 'read' && !session;
    const project =
      (await this.projectOf(principal, common.project, session)) ??
      (mayBeUnnamed ? await this.onlyProjectOf(principal) : undefined);
    if (!project && (target === 'project' || target === 'session')) {
      throw new DomainError(
        'invalid_arguments',
        session ? 'That session has no project.' : 'This tool needs session_id or project.',
        'Open a session with work_on_project; list_projects names the projects.',
      );
    }
    const recorderOwnsIt = recorder && (!project || recorder.projectKey === project.key);
    const owning = session ?? (recorderOwnsIt ? recorder : undefined);
    return { project, session, recorder, evidenceSession: owning?.isOnlyWatched ? undefined : owning };
  }

  private async onlyProjectOf(principal: Principal): Promise<ProjectHandle | undefined> {
    const projects = await this.projects.visibleTo(principal);
    return projects.length === 1 ? projects[0] : undefined;
  }

  private async projectOf(
    principal: Principal,
    selector?: string,
    session?: SessionHandle,
  ): Promise<ProjectHandle | undefined> {
    if (!selector) return session?.projectKey ? this.projects.byKey(principal, session.projectKey) : undefined;
    const project = await this.projects.resolve(principal, selector);
    if (session && session.projectKey !== project.key) {
      throw new DomainError(
        'session_project_mismatch',
        `That session is not on ${project.id}.`,
        'Leave project out, or open a session on it with work_on_project.',
      );
    }
    return project;
  }
}
