import { type Access, type Obstacle, fromHome, joinAccess } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Backend } from '../../config/confinement.js';
import type { RunnerConfig } from '../../config/runner-config.js';
import { isWithin } from '../../files/is-within.js';
import { removeTree } from '../../files/remove-tree.js';
import { look } from '../../files/stamp.js';
import { SecretsPolicy } from '../../projects/secrets-policy.js';
import { type KnownSecrets, smallText } from '../../secrets/known-secrets.js';
import type { ProcessActivity } from './activity.js';
import { wordsToEnter } from './entry.js';
import { topAround } from './git/checkouts.js';
import { GitMounts } from './git/git-mounts.js';
import { KeeperLink } from './keeper-link.js';
import type { NetworkPolicy } from './keeper/messages.js';
import { trustVariables } from './machine/certificates.js';
import { confinedEnvironment } from './machine/confined-environment.js';
import { socketMounts } from './machine/closed-places.js';
import { type Choices, MachinePlanner } from './machine/machine-plan.js';
import { variablesIn } from './machine/tool-settings.js';
import { type Layout, type Mount, mountsAt, pinsFor, realOf } from './mounts.js';
import { NetworkPlanner, type Reach } from './network-plan.js';
import { type Trace, obstacleIn } from './obstacles.js';
import { withOpenings } from './openings.js';
import { LinkedPackages } from './project/linked-packages.js';
import { Origins } from './project/origins.js';
import { ProjectPlanner } from './project/project-plan.js';
import { SecretMounts } from './project/secret-mounts.js';
import { furnishHome, seatbeltWords } from './seatbelt.js';
import { StandInStore } from './stand-in-store.js';

/** A folder that has a sandbox: a project's, or a plugin's. */
export interface Site {
  root: string;
  stateDir: string;
  /** Whether the runner's owner named the folder. A tool may make a project of one that a command prepared. */
  isOwners: boolean;
  /** For a worktree, the project that it was made from. */
  sourceRoot?: string;
}

/** What one program is to have. */
export interface Needs {
  cwd: string;
  mayWrite: boolean;
  choices: Choices;
  reach: Reach;
  /** The roots of the runner's projects. */
  projects: string[];
  /** What the runner's file opens. */
  configured: Access;
  /** What was granted to every program of the project. */
  granted: Access;
  /** A folder of the runner's that it may write. */
  scratch?: string;
  /** `access` is this job's alone. With `view`, what it writes to the project goes to that folder, or fails. */
  job?: { id: string; timeoutMs: number; access: Access; view?: string };
}

export interface Enclosure {
  /** These words go in front of the program's argv. */
  wrapper: string[];
  /** In place of the runner's own variables. */
  variables: Record<string, string>;
  /** The values that were kept from it, to be masked should they turn up. */
  secrets: string[];
  /** Those of the project, and of the folders that come with it. */
  secretFiles: string[];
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

type Withheld = Pick<Trace, 'layout' | 'withheldVariables' | 'standIns'>;

/** One site's sandbox. docs/sandbox.md says what it holds against. */
export class Sandbox {
  readonly dir: string;
  private readonly turn = new Mutex();
  private readonly store: StandInStore;
  private readonly origins: Origins;
  private readonly git: GitMounts;
  private readonly machine: MachinePlanner;
  private readonly project: ProjectPlanner;
  private readonly network: NetworkPlanner;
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
    const policy = new SecretsPolicy('/', config.settings.secrets, []);
    this.store = new StandInStore(dir);
    this.origins = new Origins(join(dir, 'origins.json'), site.isOwners, (time) => activity.isQuietSince(time));
    this.git = new GitMounts(dir, this.store, backend.tools !== undefined);
    this.machine = new MachinePlanner(dir, this.store);
    const secrets = new SecretMounts(known, this.origins, this.store, (path) => policy.hides(path.slice(1)));
    this.project = new ProjectPlanner(known, this.origins, secrets, this.git, new LinkedPackages(dir));
    this.network = new NetworkPlanner(this.store);
    this.keeper = new KeeperLink(dir, { tools: backend.tools, busyFile: activity.file });
  }

  async enclose(needs: Needs): Promise<Enclosure> {
    const { job, cwd } = needs;
    await (this.tidied ??= this.clearTemporaryFolder());
    const [{ withheld, network, ...enclosure }] = await Promise.all([
      this.turn.runExclusive(() => this.plan(needs)),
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
    this.origins.noteRun(startedAt, endedAt);
    return this.turn.runExclusive(async () => {
      const withheld = known ?? (await this.plan(needs())).withheld;
      const sandboxOnly = await this.git.conclude();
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
  async rule({ choices, reach }: Needs): Promise<void> {
    const network = await this.turn.runExclusive(async () =>
      this.network.plan(await this.machine.plan(choices), this.site.root, reach),
    );
    await this.keeper.ask('rule', { network });
  }

  close(): void {
    this.keeper.close();
  }

  private async plan(
    needs: Needs,
  ): Promise<
    Pick<Enclosure, 'variables' | 'secrets' | 'secretFiles'> & { withheld: Withheld; network: NetworkPolicy }
  > {
    const { root, sourceRoot } = this.site;
    const { job, scratch } = needs;
    const mayWrite = needs.mayWrite && job?.view === undefined;
    const home = realOf(homedir()) ?? '/';
    const area = topAround(root, home);
    const granted = joinAccess(needs.granted, job?.access ?? {});
    const access = joinAccess(needs.configured, granted);
    // To search a whole home folder before each command would take too long. Its known credentials stay shut.
    const folders = [...(granted.read ?? []), ...(granted.write ?? [])]
      .flatMap((path) => realOf(path) ?? [])
      .filter((path) => look(path)?.isDirectory() && !isWithin(path, home) && !isWithin(area, path));

    const machine = await this.machine.plan(needs.choices);
    const project = await this.project.plan({ root, area, mayWrite, sourceRoot, granted: folders });
    const network = await this.network.plan(machine, root, needs.reach);
    const mounts = withOpenings(
      [
        ...machine.mounts.filter(({ kind, path }) => kind !== 'secret' || !isWithin(path, root)),
        ...this.runnersOwn(area, needs.projects),
        ...socketMounts(needs.reach.usual),
        ...project.mounts,
        ...(scratch ? mountsAt(scratch, 'writable') : []),
      ],
      job?.view === undefined ? access : { ...access, write: access.write?.filter((path) => !touches(root, path)) },
    );
    const isApart = job && (scratch !== undefined || Object.keys(job.access).length > 0);
    const layout: Layout = {
      mounts,
      pins: pinsFor(mounts),
      absent: project.absent,
      owner: isApart ? job.id : undefined,
      overlay: job?.view === undefined ? undefined : { path: root, changes: job.view },
    };

    const settings = await Promise.all(['.npmrc', '.yarnrc.yml'].map((name) => smallText(join(root, name))));
    const referenced = [...machine.referenced, ...variablesIn(settings.join('\n'))];
    const { kept, withheld, secrets } = confinedEnvironment(process.env, access.env ?? [], referenced);
    const bundle = network.signing?.trusted;
    const trust = bundle && trustVariables(this.backend.tools ? this.store.inside(bundle) : bundle, machine);
    const standIns = mounts.flatMap(({ kind, path }) => (kind === 'stand-in' ? path : []));
    return {
      network,
      variables: { ...kept, ...machine.env, ...trust },
      secrets: [...secrets, ...machine.secrets, ...project.secrets],
      secretFiles: project.secretFiles,
      withheld: { layout, withheldVariables: withheld, standIns },
    };
  }

  private runnersOwn(area: string, projects: string[]): Mount[] {
    const { privatePaths, worktreesDir, skillsDir, extensions, settings } = this.config;
    // A project in the same checkout is part of its files: Git would take it for deleted.
    const others = [...projects, worktreesDir].filter((other) => !isWithin(area, other));
    return [
      this.store.mount,
      ...[...others, ...privatePaths].flatMap((path) => mountsAt(path, 'hidden')),
      ...settings.policy.hidden_paths.flatMap((path) => mountsAt(fromHome(path), 'secret')),
      ...[skillsDir, ...extensions.skills.roots].flatMap((path) => mountsAt(path, 'readable')),
    ];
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

function touches(root: string, opened: string): boolean {
  const path = realOf(fromHome(opened)) ?? opened;
  return isWithin(root, path) || isWithin(path, root);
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
