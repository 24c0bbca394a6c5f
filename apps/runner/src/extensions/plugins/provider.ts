import { DomainError, type PluginState, type PluginTrial, type PluginRights, errorMessage } from '@farhand/protocol';
import { Logger } from '@nestjs/common';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProviderSettings } from '../../config/extension-settings.js';
import { within } from '../../pacing/time-limits.js';
import type { ProgramLauncher } from '../../programs/program-launcher.js';
import type { Program } from '../../programs/program.js';
import type { Connection } from './connection.js';

const FIRST_PAUSE_MS = 100;
const MAX_PAUSE_MS = 60_000;
/** A run this long shows that the next crash is not part of a loop. */
const STEADY_MS = 30_000;

/** A plugin of the settings. Once it has started, it is started again whenever it ends, ever more slowly. */
export class Provider {
  /** The latest to have opened, which may have ended since. */
  connection?: Connection;
  /** Resolves once nothing of it is left. */
  readonly finished: Promise<void>;

  private readonly logger = new Logger('Plugins');
  private readonly stopping = new AbortController();
  private latest?: Connection;
  private starting?: Promise<unknown>;
  private problem?: string;

  constructor(
    readonly settings: ProviderSettings,
    private readonly programs: ProgramLauncher,
  ) {
    this.finished = this.supervise();
  }

  get isReady(): boolean {
    return this.connection !== undefined && this.connection.process.ending === undefined;
  }

  get state(): PluginState {
    const { id: plugin, name = plugin } = this.settings;
    if (this.isReady) return { plugin, name, status: 'ready', tool_count: this.connection?.tools.length };
    return { plugin, name, status: (this.starting ?? this.connection) ? 'starting' : 'failed', problem: this.problem };
  }

  get trial(): PluginTrial {
    const tail = this.isReady ? undefined : this.latest?.process.stderrTail;
    return { ...this.state, stderr_tail: tail === '' ? undefined : tail };
  }

  isSharedWith(projectId: string): boolean {
    return this.settings.projects.some((id) => id === '*' || id === projectId);
  }

  admits(standing: PluginRights): boolean {
    return standing === 'owner' || standing.some((id) => this.isSharedWith(id));
  }

  /** Waits for a start that is under way, or a new list of tools. */
  async settle(waitMs: number): Promise<void> {
    const settled = async (): Promise<void> => {
      if (!this.isReady) await this.connection?.process.ended;
      await this.starting;
      await this.connection?.listed();
    };
    await within(waitMs, settled());
  }

  async ready(waitMs: number): Promise<Connection> {
    await this.settle(waitMs);
    if (this.connection && this.isReady) return this.connection;
    const { plugin, status, problem = '' } = this.state;
    throw status === 'starting'
      ? new DomainError('plugin_busy', `${plugin} is starting. ${problem}`.trim(), 'Retry shortly.')
      : new DomainError(
          'plugin_unavailable',
          `${plugin} did not start. ${problem}`,
          "The runner's owner can check it.",
        );
  }

  /** Lets the calls that it has taken end first. */
  async retire(): Promise<void> {
    this.stopping.abort();
    await this.connection?.idle();
    await this.stop();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.latest?.process.close('was stopped');
    await this.finished;
  }

  private async supervise(): Promise<void> {
    await (this.starting = this.start(0));
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
      this.starting = undefined;
      if (!this.connection) return;
      const { process } = this.connection;
      const since = Date.now();
      await process.ended;
      if (this.stopping.signal.aborted) return;
      if (this.latest === this.connection) this.note(`It ${process.ending ?? 'ended'}.`);
      if (Date.now() - since > STEADY_MS) pause = FIRST_PAUSE_MS;
      await (this.starting = this.start(pause));
    }
  }

  private async start(pauseMs: number): Promise<void> {
    const { signal } = this.stopping;
    try {
      await sleep(pauseMs, undefined, { signal });
      const [{ Connection }, program] = await Promise.all([import('./connection.js'), this.program()]);
      signal.throwIfAborted();
      const connection = (this.latest = new Connection(this.settings, program));
      const problem = await connection.open();
      if (problem === undefined) this.connection = connection;
      else if (!signal.aborted) this.note(problem);
    } catch (error) {
      if (!signal.aborted) this.note(errorMessage(error));
    }
  }

  private async program(): Promise<Program> {
    const { command, args, cwd, env } = this.settings;
    if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) throw new Error('Its cwd is not a folder.');
    const context = await this.programs.prepare({ kind: 'plugin', settings: this.settings }, cwd);
    return context.program({ argv: [command, ...args] }, { env });
  }

  private note(problem: string): void {
    this.problem = problem;
    this.logger.warn(`${this.settings.id}: ${problem}\n${this.latest?.process.stderrTail ?? ''}`.trim());
  }
}
