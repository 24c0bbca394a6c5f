import type { Obstacle } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Backend } from '../../config/confinement.js';
import type { RunnerConfig } from '../../config/runner-config.js';
import { removeTree } from '../../files/remove-tree.js';
import { type KnownSecrets, smallText } from '../../secrets/known-secrets.js';
import type { ProcessActivity } from './activity.js';
import { wordsToEnter } from './entry.js';
import { KeeperLink } from './keeper-link.js';
import { realOf } from './mounts.js';
import { type Trace, obstacleIn } from './obstacles.js';
import { type Environment, type Needs, SandboxPlanner, type Site, type Withheld } from './sandbox-plan.js';
import { furnishHome, seatbeltWords } from './seatbelt.js';

export interface Enclosure extends Environment {
  /** These words go in front of the program's argv. */
  wrapper: string[];
  /** The machine's path to the files as the program sees them. */
  viewRoot: string;
  mustStayAbsent: string[];
}

/** How a confined job ended. */
export interface Run extends Pick<Trace, 'failed' | 'output' | 'cwd'> {
  jobId: string;
  /** Both are left out if it never started. */
  startedAt?: number;
  endedAt?: number;
}

/** One site's sandbox. docs/sandbox.md says what it holds against. */
export class Sandbox {
  readonly dir: string;
  private readonly turn = new Mutex();
  private readonly planner: SandboxPlanner;
  private readonly keeper: KeeperLink;
  private readonly jobs = new Map<string, Withheld>();
  private tidied?: Promise<void>;

  constructor(
    private readonly site: Site,
    private readonly backend: Backend,
    private readonly config: RunnerConfig,
    known: KnownSecrets,
    private readonly activity: ProcessActivity,
  ) {
    const dir = (this.dir = join(site.stateDir, 'sandbox'));
    this.planner = new SandboxPlanner(dir, site, backend, config, known, activity);
    this.keeper = new KeeperLink(dir, { tools: backend.tools, busyFile: activity.file });
  }

  async enclose(needs: Needs): Promise<Enclosure> {
    const { job, cwd } = needs;
    await (this.tidied ??= this.clearTemporaryFolder());
    const [{ withheld, network, ...enclosure }] = await Promise.all([
      this.turn.runExclusive(() => this.planner.plan(needs)),
      this.keeper.open(),
    ]);
    const { layout } = withheld;
    // A job starts some time after it was planned.
    const expiresAt = Date.now() + 2 * (job?.timeoutMs ?? 0) + 60_000;
    const entered = await this.keeper.enter({
      layout,
      network,
      lease: job && { id: job.id, hosts: job.access.hosts ?? [], expiresAt },
    });
    this.activity.begin(job?.id, expiresAt);
    if (job) this.jobs.set(job.id, withheld);
    const { tools } = this.backend;
    const common = { ...enclosure, mustStayAbsent: layout.absent };
    if (tools && 'entrance' in entered)
      return { ...common, wrapper: wordsToEnter(tools, entered.entrance, cwd), viewRoot: entered.root };

    const { proxyPort } = entered as { proxyPort: number };
    furnishHome(layout.mounts, realOf(homedir()) ?? '/', join(this.dir, 'home'));
    const variables = { ...enclosure.variables, ...withoutMounts(this.dir, proxyPort) };
    return { ...common, variables, wrapper: seatbeltWords(layout, { ...network, proxyPort }), viewRoot: '/' };
  }

  /** Takes in what a job changed, and says what stood in its way. `needs` serves if the runner has restarted since. */
  async conclude({ jobId, startedAt, endedAt, ...run }: Run, needs: () => Needs): Promise<Obstacle | undefined> {
    const known = this.jobs.get(jobId);
    this.jobs.delete(jobId);
    this.activity.end(jobId);
    const left = await this.keeper.ask('leave', { leaseId: jobId, since: startedAt ?? Date.now() });
    if (startedAt === undefined || endedAt === undefined) return undefined;
    this.planner.origins.noteRun(startedAt, endedAt);
    return this.turn.runExclusive(async () => {
      const withheld = known ?? (await this.planner.plan(needs())).withheld;
      const sandboxOnly = await this.planner.git.conclude();
      const { privatePaths } = this.config;
      return obstacleIn({
        ...run,
        ...withheld,
        sandboxOnly,
        privatePaths,
        root: this.site.root,
        refusedHosts: left?.refused ?? [],
      });
    });
  }

  /** Changes what the programs that are running may reach. */
  async rule(needs: Needs): Promise<void> {
    const network = await this.turn.runExclusive(() => this.planner.planNetwork(needs));
    await this.keeper.ask('rule', { network });
  }

  close(): void {
    this.keeper.close();
  }

  /** As the machine's own is, at each start of the machine. */
  private async clearTemporaryFolder(): Promise<void> {
    const mark = join(this.dir, 'boot-id');
    const [last, now] = await Promise.all([smallText(mark), smallText('/proc/sys/kernel/random/boot_id')]);
    if (now === undefined || last === now) return;
    await removeTree(join(this.dir, 'tmp'));
    writeFileSync(mark, now);
  }
}

/** Seatbelt cannot put one folder or network in the place of another, so programs are told where theirs are. */
function withoutMounts(dir: string, proxyPort: number): Record<string, string> {
  const proxy = `http://127.0.0.1:${proxyPort}`;
  const network = { http_proxy: proxy, https_proxy: proxy, no_proxy: 'localhost,127.0.0.1,::1' };
  const inCapitals = Object.entries(network).map(([name, value]): [string, string] => [name.toUpperCase(), value]);
  return {
    HOME: join(dir, 'home'),
    TMPDIR: join(dir, 'tmp'),
    NODE_USE_ENV_PROXY: '1',
    ...network,
    ...Object.fromEntries(inCapitals),
  };
}
