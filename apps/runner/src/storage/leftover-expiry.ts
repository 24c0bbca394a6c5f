import { DAY_MS, NOTICE_MS } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { basename, join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { type Measure, entriesOf, measure } from '../files/measure.js';
import { followPath } from '../files/real-path.js';
import { JobFiles } from '../jobs/job-files.js';
import { storedUse } from '../projects/last-use.js';
import { ProjectRegistry, stateDirOf } from '../projects/project-registry.js';
import { RegistryFiles } from '../projects/registry-files.js';
import { SnapshotStore } from '../snapshots/snapshot-store.js';
import { Notices } from './notices.js';
import { SandboxExpiry, type Site } from './sandbox-expiry.js';
import { Trash } from './trash.js';

const KEPT_MS = 30 * DAY_MS;
const MAX_RESCUED_BYTES = 1024 ** 3;

/** Expires what belongs to nothing that the runner serves. Each term starts when the runner first says so. */
@Injectable()
export class LeftoverExpiry {
  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
    private readonly registered: RegistryFiles,
    private readonly jobs: JobFiles,
    private readonly snapshots: SnapshotStore,
    private readonly sandboxes: SandboxExpiry,
    private readonly notices: Notices,
    private readonly trash: Trash,
  ) {}

  async expireRescued(): Promise<void> {
    const files: (Measure & { path: string })[] = [];
    for (const path of entriesOf(join(this.config.dataDir, 'rescued'))) files.push({ path, ...(await measure(path)) });
    let total = 0;
    for (const { path, bytes } of files.sort((a, b) => b.changedAt - a.changedAt)) {
      const what = `rescued/${basename(path)}, a file's content from before an interrupted edit`;
      const noticeMs = (total += bytes) > MAX_RESCUED_BYTES ? NOTICE_MS : KEPT_MS;
      const describe = (date: string): string => `On ${date} the runner deletes ${what}. Move it elsewhere to keep it.`;
      if (!this.notices.announce(path, { noticeMs, describe })) continue;
      this.trash.put(path);
      this.notices.recordDeletion(path, what);
    }
  }

  /** A project that is still registered keeps its state, as its disk may only be unplugged. */
  async expireProjects(): Promise<void> {
    const { dataDir } = this.config;
    const registered = new Set<string>();
    for (const path of await this.registered.paths())
      registered.add(
        stateDirOf(
          dataDir,
          await followPath(path).then(
            ({ real }) => real,
            () => path,
          ),
        ),
      );
    const isServed = (stateDir: string): boolean =>
      this.projects.all().some((project) => project.stateDir === stateDir) ||
      this.jobs.orders().some(({ project }) => stateDirOf(dataDir, project.root) === stateDir);
    for (const stateDir of entriesOf(join(dataDir, 'projects'))) {
      const name = storedUse(stateDir)?.root ?? `projects/${basename(stateDir)}`;
      const what = `the checkpoints, undo logs and sandbox of ${name}, which it no longer serves`;
      await this.expire({ name, stateDir, isQuiet: () => !registered.has(stateDir) && !isServed(stateDir) }, what);
    }
  }

  async expirePlugins(configured: string[]): Promise<void> {
    for (const stateDir of entriesOf(join(this.config.dataDir, 'plugins'))) {
      const name = basename(stateDir);
      const what = `the sandbox of the plugin ${name}, which it no longer serves`;
      await this.expire({ name, stateDir, isQuiet: () => !configured.includes(name) }, what);
    }
  }

  private async expire(site: Site, what: string): Promise<void> {
    const { stateDir } = site;
    if (!site.isQuiet()) {
      this.notices.withdraw(stateDir);
      return;
    }
    // What was said of its parts no longer holds.
    for (const part of ['sandbox', 'sandbox/home', 'snapshots']) this.notices.withdraw(join(stateDir, part));
    const describe = (date: string): string => `On ${date} the runner deletes ${what}. Serve it again to keep them.`;
    if (!this.notices.announce(stateDir, { noticeMs: KEPT_MS, describe, usedAt: storedUse(stateDir)?.at })) return;
    if (!(await this.sandboxes.clear(site, () => [stateDir]))) return;
    this.snapshots.forget(stateDir);
    this.notices.recordDeletion(stateDir, what, stateDir);
  }
}
