import { DAY_MS, errorMessage } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleDestroy } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { JobFiles } from '../jobs/job-files.js';
import { LastUse } from '../projects/last-use.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Project } from '../projects/project.js';
import { HistoryExpiry } from './history-expiry.js';
import { LeftoverExpiry } from './leftover-expiry.js';
import { Notices } from './notices.js';
import { SandboxExpiry } from './sandbox-expiry.js';
import { Trash } from './trash.js';
import { WorktreeExpiry } from './worktree-expiry.js';

const HOUR_MS = 3_600_000;
/** A project rests this long, beyond the time that its language servers stay up, before its folders are moved. */
const REST_MS = 5 * 60_000;

/** Sweeps the data folder each hour. docs/storage.md has every bound and term. Jobs and uploads see to themselves. */
@Injectable()
export class Housekeeper implements OnModuleDestroy {
  private readonly logger = new Logger('Storage');
  /** When each chore that walks a large folder was last finished. */
  private doneAt = new Map<string, number>();
  private hourly?: NodeJS.Timeout;
  private isSweeping = false;
  private isClosed = false;

  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
    private readonly lastUse: LastUse,
    private readonly jobs: JobFiles,
    private readonly sandboxes: SandboxExpiry,
    private readonly history: HistoryExpiry,
    private readonly worktrees: WorktreeExpiry,
    private readonly leftovers: LeftoverExpiry,
    private readonly notices: Notices,
    private readonly trash: Trash,
  ) {}

  /** For when the link is up, since a sweep has things to tell the server. */
  start(): void {
    if (this.isClosed) return;
    this.hourly = setInterval(() => void this.sweep(), HOUR_MS).unref();
    void this.sweep();
  }

  onModuleDestroy(): void {
    this.isClosed = true;
    clearInterval(this.hourly);
  }

  private async sweep(): Promise<void> {
    if (this.isSweeping) return;
    this.isSweeping = true;
    this.doneAt = new Map([...this.doneAt].filter(([, at]) => at > Date.now() - DAY_MS + HOUR_MS));
    for (const project of this.projects.all())
      if (existsSync(project.stateDir)) await this.attempt(project.id, () => this.tidy(project));
    await this.attempt('plugins', () => this.tidyPlugins());
    await this.attempt('former projects', () => this.leftovers.expireProjects());
    await this.attempt('rescued files', () => this.leftovers.expireRescued());
    await this.attempt('the trash', () => this.trash.empty());
    this.notices.dropMoot();
    this.isSweeping = false;
    this.logger.debug('Swept.');
  }

  private async tidy(project: Project): Promise<void> {
    const { id, stateDir, entry } = project;
    const usedAt = this.lastUse.of(project);
    const site = { name: id, stateDir, isQuiet: () => this.isQuiet(project) };
    await this.attempt(id, () => this.sandboxes.expire(site, usedAt));
    if (site.isQuiet()) await this.daily(`the sandbox of ${id}`, () => this.sandboxes.bound(site), usedAt);
    await this.daily(`the history of ${id}`, () => this.history.expire(project).then(() => true));
    const { worktree } = entry;
    if (worktree) await this.attempt(id, () => this.worktrees.expire(project, worktree));
  }

  private async tidyPlugins(): Promise<void> {
    const ids = (await this.config.rereadExtensions()).plugins.providers.map(({ id }) => id);
    for (const id of ids) {
      const site = {
        name: `the plugin ${id}`,
        stateDir: join(this.config.dataDir, 'plugins', id),
        isQuiet: () => true,
      };
      await this.daily(site.name, () => this.sandboxes.bound(site));
    }
    await this.leftovers.expirePlugins(ids);
  }

  private isQuiet(project: Project): boolean {
    const restMs = this.config.settings.lsp.idle_secs * 1000 + REST_MS;
    return (
      this.lastUse.of(project) < Date.now() - restMs &&
      !this.jobs.orders().some((order) => order.project.root === project.root)
    );
  }

  /** The chore says whether it has finished. It is due again in a day, or after a later use. */
  private async daily(name: string, chore: () => Promise<boolean>, usedAt = 0): Promise<void> {
    if ((this.doneAt.get(name) ?? 0) > usedAt) return;
    await this.attempt(name, async () => {
      if (await chore()) this.doneAt.set(name, Date.now());
    });
  }

  /** One folder that cannot be cleared must not keep the others. */
  private async attempt(name: string, chore: () => Promise<void>): Promise<void> {
    const hasClosed = (): boolean => this.isClosed;
    if (hasClosed()) return;
    await chore().catch((error: unknown) => {
      if (!hasClosed()) this.logger.warn(`Could not tidy ${name}: ${errorMessage(error)}`);
    });
  }
}
