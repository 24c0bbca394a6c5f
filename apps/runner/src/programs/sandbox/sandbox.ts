import { DomainError, fromHome, installed } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { mkdir, readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { RunnerConfig } from '../../config/runner-config.js';
import { isWithin } from '../../files/real-path.js';
import { ProjectRegistry } from '../../projects/project-registry.js';
import type { Project } from '../../projects/project.js';
import { pathFolders } from '../find-program.js';
import { gitMounts } from './git-mounts.js';
import { type Mount, mountArguments, mountsAt, pinArguments } from './mounts.js';
import { isolation, probeSandbox } from './probe-sandbox.js';
import { surveyProject } from './project-survey.js';

/** Sockets live here (Docker, systemd, agents), and a read-only mount does not stop a connection to one. */
const RUNTIME_FOLDERS = ['/run', '/var/run', '/var/tmp'];
/** Name resolution and NixOS's programs are reached through `/run`. */
const NEEDED_FROM_RUNTIME = ['/etc/resolv.conf', '/run/current-system'];
const HOME_CREDENTIALS = [
  '.aws',
  '.azure',
  '.cargo/credentials.toml',
  '.config/gcloud',
  '.config/gh',
  '.docker',
  '.kube',
  '.config/farhand',
];

export interface Confinement {
  /** These words go in front of the program's argv. */
  wrapper: string[];
  mustStayAbsent: string[];
}

interface Grant {
  cwd: string;
  /** This folder becomes the program's `/tmp`. */
  temp: string;
  /** The program may write these folders too. */
  scratch: string[];
  /** Whether the project can be written. */
  mayWrite: boolean;
}

/** `sandbox = "workspace"`, by bubblewrap. docs/commands.md says what it holds against. */
@Injectable()
export class Sandbox {
  private program?: string;

  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
  ) {}

  /** Returns the sandbox's program if the policy asks for it, and refuses if the policy cannot be kept. */
  async check(): Promise<string | undefined> {
    const { sandbox, network } = this.config.settings.policy;
    if (sandbox === 'off' && !network) throw unavailable('network = false needs sandbox = "workspace"');
    if (sandbox === 'off' || this.program) return this.program;
    // A command could plant a program of that name in a project's own folders.
    const folders = pathFolders().filter((folder) => !this.projects.all().some(({ root }) => isWithin(root, folder)));
    const probe = await probeSandbox({ network, folders });
    if (!probe.available) throw unavailable(probe.reason);
    return (this.program = probe.program);
  }

  /** Returns nothing if the policy confines no program. */
  async confine(project: Project, { cwd, temp, scratch, mayWrite }: Grant): Promise<Confinement | undefined> {
    const program = await this.check();
    if (!program) return undefined;
    const { root } = project;
    const { network, writable_paths } = this.config.settings.policy;
    await mkdir(temp, { recursive: true });

    const survey = await surveyProject(project);
    const git = await gitMounts(root, survey.repositories);
    const own = [root, ...git.stores.filter((store) => !isWithin(root, store))];
    const secrets = await this.secretMounts(project, survey.secrets);
    const controls = git.controls.filter(({ path }) => !secrets.some((secret) => isWithin(secret.path, path)));
    const mounts: Mount[] = [
      ...(await this.machineMounts(root)),
      { path: '/tmp', access: 'writable', source: temp },
      ...(await mountsAt([...scratch, ...writable_paths.map(fromHome)], 'writable')),
      ...(await mountsAt(own, mayWrite ? 'writable' : 'readable')),
      ...controls,
      ...secrets,
    ];
    const pins = pinArguments(own, [...controls, ...secrets]);
    const place = ['--setenv', 'TMPDIR', '/tmp', '--chdir', cwd];
    return {
      wrapper: [program, ...isolation(network), ...pins, ...(await mountArguments(mounts)), ...place, '--'],
      mustStayAbsent: git.mustStayAbsent,
    };
  }

  private async machineMounts(root: string): Promise<Mount[]> {
    // A project inside this one is part of its files.
    const others = [...this.projects.all().map((other) => other.root), this.config.worktreesDir].filter(
      (other) => !isWithin(root, other),
    );
    const absent = await mountsAt([...RUNTIME_FOLDERS, ...others], 'absent');
    // Checks run a program of Farhand's own, which may be installed in a place that is hidden.
    const code = ['dist', 'node_modules', 'package.json'].map(installed);
    const skills = [this.config.skillsDir, ...this.config.extensions.skills.roots];
    const needed = await mountsAt([...NEEDED_FROM_RUNTIME, process.execPath, ...code, ...skills], 'readable');
    const hidden = ({ path }: Mount): boolean =>
      !isWithin(root, path) && ['/tmp', ...absent.map((mount) => mount.path)].some((folder) => isWithin(folder, path));
    return [...absent, ...needed.filter(hidden)];
  }

  private async secretMounts({ root, secrets }: Project, found: string[]): Promise<Mount[]> {
    const home = homedir();
    const inHome = (await readdir(home).catch(() => [])).filter((name) => secrets.hides(name));
    const named = found.map((path) => join(root, path));
    // A secret's name may be a link. Its target stays as it is if the project shows that under its own name, or if
    // hiding it would hide a system folder or device.
    const inProject = (await mountsAt(named, 'secret')).filter(
      ({ path }) => named.includes(path) || (!isWithin(root, path) && isWithin(home, dirname(path))),
    );
    const elsewhere = [
      ...[...inHome, ...HOME_CREDENTIALS].map((name) => join(home, name)),
      ...this.config.privatePaths,
      ...this.config.settings.policy.hidden_paths.map(fromHome),
    ];
    return [...inProject, ...(await mountsAt(elsewhere, 'secret'))];
  }
}

function unavailable(reason: string): DomainError {
  return new DomainError(
    'sandbox_unavailable',
    `The runner's policy confines commands, and the sandbox is unavailable: ${reason}.`,
    'Nothing was run. Ask the user to mend that, or to change the policy.',
  );
}
