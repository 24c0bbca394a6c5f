import { DomainError, type ServerReport } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { RunnerConfig } from '../../config/runner-config.js';
import { untilAborted } from '../../pacing/time-limits.js';
import type { Project } from '../../projects/project.js';
import { scanProject } from '../disk-scan.js';
import { type Answer, Inquiry } from '../inquiry.js';
import type { Language } from '../languages/language.js';
import { Languages } from '../languages/languages.js';
import { Connection, ServerEnded, ServerRefusal } from './connection.js';
import { LanguageServer } from './language-server.js';
import { ServerLauncher } from './server-launcher.js';

const METHOD_NOT_FOUND = -32601;
const BY_TEXT = 'Use search_project_texts';

/** The place of one language's server in one project. */
interface Seat {
  /** One question at a time, so that each is answered from one state of the disk. */
  turn: Mutex;
  /** It stays after a crash, to tell of it. */
  server?: LanguageServer;
  idleTimer?: NodeJS.Timeout;
}

/** Starts servers when they are needed, replaces those that crashed or fell behind, and stops idle ones. */
@Injectable()
export class ServerPool implements OnModuleDestroy {
  private readonly log = new Logger(ServerPool.name);
  /** The least recently used comes first. */
  private readonly seats = new Map<string, Seat>();
  private readonly stopping = new Set<Promise<void>>();

  constructor(
    private readonly config: RunnerConfig,
    private readonly languages: Languages,
    private readonly launcher: ServerLauncher,
  ) {}

  get isEmpty(): boolean {
    return this.seats.size === 0;
  }

  /** Has `work` answered by a server that sees the disk as it is now. `work` may run more than once. */
  async ask<Result>(
    project: Project,
    language: Language,
    signal: AbortSignal,
    work: (inquiry: Inquiry) => Promise<Result>,
  ): Promise<Answer<Result>> {
    if (!this.languages.isEnabled(language))
      throw new DomainError(
        'lsp_unavailable',
        `The runner's owner turned ${language.name} navigation off.`,
        `${BY_TEXT}.`,
      );
    const key = keyOf(project, language);
    const seat = this.seats.get(key) ?? { turn: new Mutex() };
    const attempt = async (): Promise<Answer<Result>> => {
      signal.throwIfAborted();
      const scan = await scanProject(project, language, seat.server?.scan);
      if (!seat.server || seat.server.connection.ended.aborted || !seat.server.canFollow(scan)) {
        this.retire(seat);
        const launch = await this.launcher.plan(project, language, scan);
        seat.server = new LanguageServer(project, language, await Connection.open(launch.program), launch, scan);
        this.log.log(`Started the ${language.name} server for ${project.id}.`);
        this.makeRoom();
      }
      const inquiry = new Inquiry(seat.server, signal);
      await inquiry.untilReady();
      await seat.server.follow(scan);
      return inquiry.settle(work);
    };
    try {
      return await this.inTurn(key, seat, signal, () =>
        attempt().catch((error: unknown) => {
          if (error instanceof ServerEnded) return attempt();
          throw error;
        }),
      );
    } catch (error) {
      throw explain(error, language, seat.server, signal);
    }
  }

  /** Gives `work` the server as it is, provided that it is running and ready. It starts nothing. */
  async ifWarm(
    project: Project,
    language: Language,
    signal: AbortSignal,
    work: (server: LanguageServer) => Promise<void>,
  ): Promise<void> {
    const key = keyOf(project, language);
    const seat = this.seats.get(key);
    if (!seat || this.report(project, language)?.status !== 'running') return;
    await this.inTurn(key, seat, signal, async () => seat.server && work(seat.server));
  }

  /** Nothing for a server that has not been started. */
  report(project: Project, language: Language): Pick<ServerReport, 'status' | 'note'> | undefined {
    const server = this.seats.get(keyOf(project, language))?.server;
    if (!server) return undefined;
    const { ended } = server.connection;
    if (ended.aborted) return { status: 'crashed', note: server.presentable((ended.reason as Error).message, 300) };
    const [trouble] = server.readiness.troubles.values();
    return {
      status: server.readiness.isBusy ? 'indexing' : 'running',
      note: trouble && server.presentable(trouble, 300),
    };
  }

  async onModuleDestroy(): Promise<void> {
    for (const [key, seat] of this.seats) this.vacate(key, seat);
    await Promise.all(this.stopping);
  }

  private inTurn<Result>(key: string, seat: Seat, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    this.seats.delete(key);
    this.seats.set(key, seat);
    const done = seat.turn.runExclusive(work).finally(() => {
      clearTimeout(seat.idleTimer);
      const idleMs = this.config.settings.lsp.idle_secs * 1000;
      seat.idleTimer = setTimeout(() => seat.turn.isLocked() || this.vacate(key, seat), idleMs).unref();
    });
    return untilAborted(done, signal);
  }

  private makeRoom(): void {
    const taken = [...this.seats].filter(([, { server }]) => server && !server.connection.ended.aborted);
    const excess = Math.max(0, taken.length - this.config.settings.lsp.max_servers);
    for (const [key, seat] of taken.filter(([, { turn }]) => !turn.isLocked()).slice(0, excess)) this.vacate(key, seat);
  }

  private vacate(key: string, seat: Seat): void {
    clearTimeout(seat.idleTimer);
    if (this.seats.get(key) === seat) this.seats.delete(key);
    this.retire(seat);
  }

  private retire(seat: Seat): void {
    const stopped = seat.server?.connection.stop('It was stopped.');
    seat.server = undefined;
    if (!stopped) return;
    this.stopping.add(stopped);
    void stopped.finally(() => this.stopping.delete(stopped));
  }
}

function keyOf({ id, root }: Project, { name }: Language): string {
  return JSON.stringify([id, root, name]);
}

function explain(error: unknown, { name }: Language, server: LanguageServer | undefined, signal: AbortSignal): unknown {
  if (error instanceof DomainError) return error;
  const said = error instanceof Error && server ? server.presentable(error.message, 400) : '';
  if (error instanceof ServerEnded)
    return new DomainError('lsp_failed', `The ${name} server failed twice. ${said}`, `${BY_TEXT}, and tell the user.`);
  if (error instanceof ServerRefusal) {
    const kind = error.code === METHOD_NOT_FOUND ? 'lsp_unsupported' : 'lsp_failed';
    return new DomainError(kind, `The ${name} server could not answer: ${said}`, `${BY_TEXT}.`);
  }
  if (!signal.aborted) return error;
  return new DomainError('lsp_indexing', `The ${name} server is still indexing or working.`, 'It goes on; call again.');
}
