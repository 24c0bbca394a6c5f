import { Database, Lookups, type Reader } from '@farhand/database';
import { DomainError, clip, newId, openBaseline, redact } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import {
  type Owner,
  ProjectAccess,
  type ProjectHandle,
  type SessionAccess,
  type SessionHandle,
  ShortRefs,
} from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import { In } from 'typeorm';
import { LedgerWriter } from './ledger-writer.js';
import { headline } from './ledger.js';
import { SessionTerms } from './session-terms.js';
import { Session } from './session.entity.js';

export const SESSION_REF = 's';
const MAX_INSTRUCTIONS = 20;

export type Guards = Pick<SessionHandle, 'denyWrite' | 'denyShell'>;

export type UsableSession = Session & SessionHandle;

interface Page {
  closed?: boolean;
  skip: number;
  take: number;
}

interface Opening {
  project?: ProjectHandle;
  instruction?: string;
  guards?: Guards;
  defaults?: { cwd?: string; shell?: 'sh' | 'bash' };
}

@Injectable()
export class Sessions implements SessionAccess {
  constructor(
    @InjectRepository(Session) private readonly sessions: Reader<Session>,
    private readonly database: Database,
    private readonly lookups: Lookups,
    private readonly projects: ProjectAccess,
    private readonly refs: ShortRefs,
    private readonly ledger: LedgerWriter,
    private readonly hub: RunnerHub,
    private readonly terms: SessionTerms,
  ) {}

  refOf({ ownerId }: Owner, { id }: Pick<Session, 'id'>): Promise<string> {
    return this.refs.refFor(ownerId, SESSION_REF, id);
  }

  /** A session on a project is seen by that project's members, and by nobody else: not even by who opened it. */
  async resolve(caller: Owner, selector: string): Promise<UsableSession> {
    const id = selector.startsWith('~') ? await this.refs.resolve(caller.ownerId, SESSION_REF, selector) : selector;
    const session = id === undefined ? null : await this.lookups.one(Session, { id });
    const isOwn = session?.ownerId === caller.ownerId;
    const role = session?.projectKey ? await this.projects.roleIn(caller, session.projectKey) : isOwn && 'maintainer';
    if (session && role) return Object.assign(session, { isOnlyWatched: !isOwn && role === 'viewer' });
    const term = this.terms.days < Infinity ? ` One that is unused for ${this.terms.days} days is deleted.` : '';
    throw new DomainError(
      'unknown_session_id',
      `You have no session ${JSON.stringify(clip(selector, 80))}.${term}`,
      'Find it with list_sessions, or open one with work_on_project.',
    );
  }

  /** Every member's, newest first, with how many there are in all. */
  ofProject({ key }: ProjectHandle, { closed, skip, take }: Page): Promise<[Session[], number]> {
    const where = { projectKey: key, ...(closed !== undefined && { closed }) };
    return this.sessions.findAndCount({ where, order: { createdAt: 'DESC', id: 'ASC' }, skip, take });
  }

  /** The caller's open sessions on these projects, the last used first. */
  async lastActive({ ownerId }: Owner, projects: ProjectHandle[], take: number): Promise<UsableSession[]> {
    await this.ledger.settled();
    const where = { ownerId, closed: false, projectKey: In(projects.map(({ key }) => key)) };
    return (await this.sessions.find({ where, order: { lastActiveAt: 'DESC' }, take })).map(asOwn);
  }

  /** Anyone's on these projects, the last used first. */
  async recent(projects: ProjectHandle[], { skip, take }: Page): Promise<Session[]> {
    await this.ledger.settled();
    const where = { projectKey: In(projects.map(({ key }) => key)) };
    return this.sessions.find({ where, order: { lastActiveAt: 'DESC', id: 'ASC' }, skip, take });
  }

  /** Checks no access. */
  byIds(ids: string[]): Promise<Session[]> {
    return this.sessions.findBy({ id: In(ids) });
  }

  /** The runner is asked first, so that no session exists whose starting point it has not heard of. */
  async open(
    { ownerId }: Owner,
    { project, instruction, guards, defaults }: Opening,
    signal: AbortSignal,
  ): Promise<UsableSession> {
    const session: Session = {
      id: newId('wc_sess_'),
      ownerId,
      projectKey: project?.key ?? null,
      title: headline(instruction ?? 'Untitled', 120),
      instructions: instruction ? [redact(instruction)] : [],
      closed: false,
      denyWrite: guards?.denyWrite ?? false,
      denyShell: guards?.denyShell ?? false,
      awaitsAck: false,
      defaultCwd: defaults?.cwd ?? null,
      defaultShell: defaults?.shell ?? null,
      helperIds: [],
      createdAt: Date.now(),
      lastActiveAt: Date.now(),
      warnedAt: null,
      closedAsIdle: false,
    };
    if (project) await this.hub.call(project, openBaseline, { sessionId: session.id }, signal);
    await this.database.write((manager) => manager.insert(Session, session));
    return asOwn(session);
  }

  async addInstruction({ id }: SessionHandle, instruction: string): Promise<void> {
    await this.database.inTurn([`session ${id}`], async (manager) => {
      const { instructions } = await manager.findOneByOrFail(Session, { id });
      if (instructions.length >= MAX_INSTRUCTIONS) instructions.splice(1, 1);
      await manager.update(Session, { id }, { instructions: [...instructions, redact(instruction)] });
    });
  }
}

function asOwn(session: Session): UsableSession {
  return Object.assign(session, { isOnlyWatched: false });
}
