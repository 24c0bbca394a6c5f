import { type Access, fromHome, joinAccess } from '@farhand/protocol';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Backend } from '../../config/confinement.js';
import type { RunnerConfig } from '../../config/runner-config.js';
import { isWithin } from '../../files/is-within.js';
import { look } from '../../files/stamp.js';
import { SecretsPolicy } from '../../projects/secrets-policy.js';
import { type KnownSecrets, smallText } from '../../secrets/known-secrets.js';
import type { ProcessActivity } from './activity.js';
import { topAround } from './git/checkouts.js';
import { GitMounts } from './git/git-mounts.js';
import type { NetworkPolicy } from './keeper/messages.js';
import { trustVariables } from './machine/certificates.js';
import { confinedEnvironment } from './machine/confined-environment.js';
import { socketMounts } from './machine/closed-places.js';
import { type Choices, MachinePlanner } from './machine/machine-plan.js';
import { variablesIn } from './machine/tool-settings.js';
import { type Layout, type Mount, mountsAt, pinsFor, realOf } from './mounts.js';
import { NetworkPlanner, type Reach } from './network-plan.js';
import type { Trace } from './obstacles.js';
import { withOpenings } from './openings.js';
import { LinkedPackages } from './project/linked-packages.js';
import { Origins } from './project/origins.js';
import { ProjectPlanner } from './project/project-plan.js';
import { SecretMounts } from './project/secret-mounts.js';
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

export interface Environment {
  /** In place of the runner's own variables. */
  variables: Record<string, string>;
  /** The values that were kept from it, to be masked should they turn up. */
  secrets: string[];
  /** Those of the project, and of the folders that come with it. */
  secretFiles: string[];
}

export type Withheld = Pick<Trace, 'layout' | 'withheldVariables' | 'standIns'>;

/** Works out one program's mounts, network and variables, from the machine, the project and the grants. */
export class SandboxPlanner {
  private readonly store: StandInStore;
  readonly origins: Origins;
  readonly git: GitMounts;
  private readonly machine: MachinePlanner;
  private readonly project: ProjectPlanner;
  private readonly network: NetworkPlanner;

  constructor(
    dir: string,
    private readonly site: Site,
    private readonly backend: Backend,
    private readonly config: RunnerConfig,
    known: KnownSecrets,
    activity: ProcessActivity,
  ) {
    const policy = new SecretsPolicy('/', config.settings.secrets, []);
    this.store = new StandInStore(dir);
    this.origins = new Origins(join(dir, 'origins.json'), site.isOwners, (time) => activity.isQuietSince(time));
    this.git = new GitMounts(dir, this.store, backend.tools !== undefined);
    this.machine = new MachinePlanner(dir, this.store);
    const secrets = new SecretMounts(known, this.origins, this.store, (path) => policy.hides(path.slice(1)));
    this.project = new ProjectPlanner(known, this.origins, secrets, this.git, new LinkedPackages(dir));
    this.network = new NetworkPlanner(this.store);
  }

  async planNetwork({ choices, reach }: Needs): Promise<NetworkPolicy> {
    return this.network.plan(await this.machine.plan(choices), this.site.root, reach);
  }

  async plan(needs: Needs): Promise<Environment & { withheld: Withheld; network: NetworkPolicy }> {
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
}

function touches(root: string, opened: string): boolean {
  const path = realOf(fromHome(opened)) ?? opened;
  return isWithin(root, path) || isWithin(path, root);
}
