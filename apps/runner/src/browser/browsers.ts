import { DomainError, clip, installed, oneLine } from '@farhand/protocol';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { dirname } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { Masks } from '../masking/masks.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import { ProgramLauncher } from '../programs/program-launcher.js';
import type { Project } from '../projects/project.js';
import { type Answer, DriverLink } from './driver-link.js';
import type { Order, PageState } from './driver/messages.js';
import { explainFailure, startFailureIn } from './failures.js';
import { HOW_TO_INSTALL, findChromium } from './find-chromium.js';

const DRIVER = installed('dist/apps/runner/src/browser/driver/main.js');
/** Each takes some hundreds of megabytes. */
const MAX_BROWSERS = 3;
const OPEN_A_PAGE = 'Open one with control_browser {"action":"navigate","url":…}, under the same session_id.';

interface Seat {
  /** One request at a time, so that none meets a page in the middle of another's steps. */
  turn: Mutex;
  link?: DriverLink;
  idleTimer?: NodeJS.Timeout;
}

/** A project's browser, for the time of one call. */
export interface OpenBrowser {
  masks: Masks;
  ask: (order: Order) => Promise<PageState>;
}

/** Starts a project's browser when a page is opened, and stops it once it is idle. */
@Injectable()
export class Browsers implements OnModuleDestroy {
  /** By the project's root. The least recently used comes first. */
  private readonly seats = new Map<string, Seat>();

  constructor(
    private readonly config: RunnerConfig,
    private readonly programs: ProgramLauncher,
    private readonly masks: ProjectMasks,
  ) {}

  isRunning({ root }: Project): boolean {
    return this.seats.get(root)?.link?.hasEnded === false;
  }

  /** Only a call that `opens` a page starts a browser. */
  async use<Result>(
    project: Project,
    { visitor, waitMs, opens = false }: { visitor: string; waitMs: number; opens?: boolean },
    work: (browser: OpenBrowser) => Promise<Result>,
  ): Promise<Result> {
    const deadline = Date.now() + waitMs;
    const executable = await this.executable();
    const seat = this.seats.get(project.root) ?? { turn: new Mutex() };
    this.seats.delete(project.root);
    this.seats.set(project.root, seat);
    return seat.turn.runExclusive(async () => {
      if (Date.now() >= deadline) throw explainTrouble({ kind: 'late', message: '' });
      clearTimeout(seat.idleTimer);
      if (seat.link?.hasEnded !== false) {
        if (!opens) throw explainTrouble({ kind: 'no_page', message: '' });
        seat.link = await this.start(project, executable);
      }
      const { link } = seat;
      try {
        const values = [...link.program.secrets, ...(await this.masks.inOutput(project)).values];
        // The accessibility tree is YAML, which doubles an apostrophe.
        const masks = new Masks([...new Set(values.flatMap((value) => [value, value.replaceAll("'", "''")]))]);
        const ask = async (order: Order): Promise<PageState> => {
          const answer = await link.ask(visitor, order, deadline);
          if ('sight' in answer) return answer.sight;
          const { kind, message } = answer.trouble;
          if (kind === 'no_start') await link.stop();
          throw explainTrouble({ kind, message: masks.apply(message) }, order.type === 'act');
        };
        return await work({ masks, ask });
      } finally {
        seat.idleTimer = setTimeout(() => void link.stop(), this.config.settings.browser.idle_secs * 1000).unref();
      }
    });
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all([...this.seats.values()].flatMap(({ link }) => link?.stop() ?? []));
  }

  private async executable(): Promise<string> {
    const { settings } = this.config;
    // A page can act on any service on loopback, as a command can.
    const off = !settings.browser.enabled ? '[browser] enabled' : !settings.policy.allow_raw_shell && 'allow_raw_shell';
    if (!off) return findChromium(settings);
    throw new DomainError(
      'permission_denied',
      `The runner's owner has turned the browser off (${off} = false).`,
      'Ask the user to look at the page.',
    );
  }

  private async start(project: Project, executable: string): Promise<DriverLink> {
    const running = [...this.seats.values()].filter(({ link }) => link?.hasEnded === false);
    const excess = Math.max(0, running.length + 1 - MAX_BROWSERS);
    for (const { link } of running.filter(({ turn }) => !turn.isLocked()).slice(0, excess)) void link?.stop();
    const context = await this.programs.prepare({ kind: 'browser', project, named: [dirname(executable)] }, '/');
    const argv = [process.execPath, DRIVER, executable, context.sandboxed ? 'confined' : 'unconfined'];
    return new DriverLink(await context.program({ argv }, { env: { NODE_OPTIONS: '', NODE_PATH: '' } }));
  }
}

function explainTrouble(
  { kind, message }: Extract<Answer, { trouble: unknown }>['trouble'],
  mayHaveActed = false,
): DomainError {
  const unsure = { stateChanged: mayHaveActed ? null : false };
  switch (kind) {
    case 'no_page':
      return new DomainError('no_page', 'No page is open.', OPEN_A_PAGE);
    case 'no_start':
      return new DomainError(
        'browser_unavailable',
        `The browser did not start: ${startFailureIn(message)}`,
        HOW_TO_INSTALL,
      );
    case 'hung':
      return new DomainError(
        'browser_failed',
        'The page stopped answering, and was closed.',
        'Look for an endless loop, then navigate again.',
        unsure,
      );
    case 'late':
      return new DomainError(
        'browser_failed',
        'The browser is still starting, or busy.',
        'Look at the page, or navigate again.',
        unsure,
      );
    case 'ended':
      return new DomainError(
        'browser_failed',
        `The browser ended. ${clip(oneLine(message), 300)}`.trim(),
        'Navigate again.',
        unsure,
      );
    case 'failed': {
      const { cause, next } = explainFailure(message);
      return new DomainError('browser_failed', cause, next, unsure);
    }
  }
}
