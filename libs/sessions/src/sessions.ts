import { Database, type Reader } from '@farhand/database';
import { DomainError, clip, newId, openBaseline, redact, releaseBaseline } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import {
  type Principal,
  type ProjectHandle,
  type SessionAccess,
  type SessionHandle,
  ShortRefs,
} from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { summarise } from './ledger.js';
import { Session } from './session.entity.js';

const REF_KIND = 's';
const MAX_INSTRUCTIONS = 20;

export type Guards = Pick<SessionHandle, 'denyWrite' | 'denyShell'>;

interface Page {
  closed?: boolean;
  skip: number;
  take: number;
}

interface Opening {
  project?: ProjectHandle;
  instruction?: string;
  guards?: Guards;
}

@Injectable()
export class Sessions implements SessionAccess {
  constructor(
    @InjectRepository(Session) private readonly sessions: Reader<Session>,
    private readonly database: Database,
    private readonly refs: ShortRefs,
    private readonly hub: RunnerHub,
  ) {}

  refOf({ ownerId }: Principal, { id }: SessionHandle): Promise<string> {
    return this.refs.refFor(ownerId, REF_KIND, id);
  }

  async resolve({ ownerId }: Principal, selector: string): Promise<Session> {
    const id = selector.startsWith('~') ? await this.refs.resolve(ownerId, REF_KIND, selector) : selector;
    const session = id === undefined ? null : await this.sessions.findOneBy({ id, ownerId });
    if (session) return session;
    throw new DomainError(
      'unknown_session_id',
      `You have no session ${JSON.stringify(clip(selector, 80))}.`,
      'Find it with list_sessions, or open one with work_on_project.',
    );
  }

  /** Newest first, with how many there are in all. */
  ofProject(
    { ownerId }: Principal,
    { key }: ProjectHandle,
    { closed, skip, take }: Page,
  ): Promise<[Session[], number]> {
    const where = { ownerId, projectKey: key, ...(closed !== undefined && { closed }) };
    return this.sessions.findAndCount({ where, order: { createdAt: 'DESC', id: 'ASC' }, skip, take });
  }

  /** The caller's open sessions on these projects, the last used first. */
  lastActive({ ownerId }: Principal, projects: ProjectHandle[], take: number): Promise<Session[]> {
    const where = { ownerId, closed: false, projectKey: In(projects.map(({ key }) => key)) };
    return this.sessions.find({ where, order: { lastActiveAt: 'DESC' }, take });
  }

  /** The runner is asked first, so that no session exists whose starting point it has not heard of. */
  async open({ ownerId }: Principal, { project, instruction, guards }: Opening, signal: AbortSignal): Promise<Session> {
    const session: Session = {
      id: newId('wc_sess_'),
      ownerId,
      projectKey: project?.key ?? null,
      title: summarise(instruction ?? 'Untitled', 120),
      instructions: instruction ? [redact(instruction)] : [],
      closed: false,
      denyWrite: guards?.denyWrite ?? false,
      denyShell: guards?.denyShell ?? false,
      createdAt: Date.now(),
      lastActiveAt: Date.now(),
    };
    if (project) await this.hub.call(project, openBaseline, { sessionId: session.id }, signal);
    await this.database.write((manager) => manager.insert(Session, session));
    return session;
  }

  /** Closing works while the runner is away. Closing again then lets go of the opening snapshot. */
  async close({ id }: SessionHandle, project: ProjectHandle | undefined, signal: AbortSignal): Promise<void> {
    await this.database.write((manager) => manager.update(Session, { id }, { closed: true }));
    if (project && this.hub.isOnline(project.runnerKey))
      await this.hub.call(project, releaseBaseline, { sessionId: id }, signal);
  }

  async addInstruction({ id }: SessionHandle, instruction: string): Promise<void> {
    await this.database.write(async (manager) => {
      const { instructions } = await manager.findOneByOrFail(Session, { id });
      if (instructions.length >= MAX_INSTRUCTIONS) instructions.splice(1, 1);
      await manager.update(Session, { id }, { instructions: [...instructions, redact(instruction)] });
    });
  }
}
