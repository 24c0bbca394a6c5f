import { type Access, DomainError, type Obstacle, errorMessage, joinAccess } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { delimiter, join } from 'node:path';
import { type ShellProfile, accessOf } from '../config/command-policy.js';
import { Confinement } from '../config/confinement.js';
import type { ProviderSettings } from '../config/extension-settings.js';
import { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Project } from '../projects/project.js';
import { type ProgramCommand, commandLine, inTerminal } from './command-line.js';
import { commandEnvironment, secretValues } from './environment.js';
import { requireProgram } from './find-program.js';
import { Grants } from './grants.js';
import { ProjectMasks } from './masks/project-masks.js';
import { Program } from './program.js';
import { wrapped } from './sandbox/entry.js';
import { realOf } from './sandbox/mounts.js';
import type { Needs, Site } from './sandbox/sandbox-plan.js';
import type { Enclosure, Run } from './sandbox/sandbox.js';
import { Sandboxes } from './sandbox/sandboxes.js';
import { findProfile, pathsInProfile, pluginProfile, projectProfile } from './shell-profiles.js';
import { trustedFolders } from './trusted-folders.js';

interface ProjectPurpose {
  project: Project;
  /** A folder of the runner's that it may write. */
  scratch?: string;
  /** Programs and files that it needs, and that the runner's owner chose. */
  named?: string[];
}

/**
 * A caller says what a program is for, and never whether it is confined. Commands, checks, skill scripts, worktree
 * set-up and coding agents are all jobs.
 */
type Purpose =
  | ({ kind: 'job'; job: NonNullable<Needs['job']> } & ProjectPurpose)
  | ({ kind: 'language-server' } & ProjectPurpose)
  | ({ kind: 'browser' } & ProjectPurpose)
  | { kind: 'plugin'; settings: ProviderSettings }
  | { kind: 'delivery' };

interface Additions {
  /** These win over the runner's variables and the shell profile's. */
  env?: Record<string, string>;
  /** This goes in front of Python's module path. */
  pythonPath?: string;
  /** The program gets a terminal, whose screen becomes its output. */
  tty?: boolean;
}

/** The folder, shell profile and confinement that were chosen for a purpose. Several programs may share them. */
interface LaunchContext {
  sandboxed: boolean;
  /** The caller deletes these paths when a program that may write the project has ended. */
  mustStayAbsent?: string[];
  program(command: ProgramCommand, additions?: Additions): Promise<Program>;
}

/** Every program of a project's or the owner's gets its command line, environment and confinement here. */
@Injectable()
export class ProgramLauncher implements OnModuleInit {
  private readonly logger = new Logger(ProgramLauncher.name);

  constructor(
    private readonly config: RunnerConfig,
    private readonly confinement: Confinement,
    private readonly projects: ProjectRegistry,
    private readonly grants: Grants,
    private readonly sandboxes: Sandboxes,
    private readonly masks: ProjectMasks,
  ) {}

  onModuleInit(): void {
    this.grants.changed.subscribe((project) => {
      const ruled = this.sandboxes.of(this.siteOf(project))?.rule(this.needsOf(project));
      ruled?.catch((error: unknown) => this.logger.error(`Running commands keep their hosts: ${errorMessage(error)}`));
    });
  }

  /** Refuses now a job that could not be started when its turn came. */
  checkJob(project: Project): void {
    projectProfile(this.config.settings.shell, project.entry.shell_profile);
    this.sandboxes.check();
  }

  async prepare(purpose: Purpose, cwd: string): Promise<LaunchContext> {
    const { credentials } = this.config;
    const profile = this.profileFor(purpose);
    const enclosure = await this.enclose(purpose, cwd, profile);
    const known =
      'project' in purpose ? (await this.masks.inOutput(purpose.project, enclosure?.secretFiles)).values : [];
    const inherited = enclosure?.variables ?? this.outsideVariables(purpose);
    const envProgram = this.confinement.backend?.tools?.env;
    return {
      sandboxed: enclosure !== undefined,
      mustStayAbsent: enclosure?.mustStayAbsent,
      async program(command, { env: added, pythonPath, tty } = {}) {
        const env = commandEnvironment(inherited, { ...profile?.env, ...added, PWD: cwd }, credentials);
        if (pythonPath) env.PYTHONPATH = [pythonPath, env.PYTHONPATH].filter(Boolean).join(delimiter);
        const argv = await commandLine(command, profile, env.PATH);
        const secrets = [...new Set([...secretValues(env, credentials), ...known, ...(enclosure?.secrets ?? [])])];
        if (enclosure ? purpose.kind === 'job' : tty)
          requireProgram(argv[0] ?? '', cwd, env.PATH, ['/', enclosure?.viewRoot ?? '/']);
        const started = tty ? inTerminal(argv, env) : { argv, env };
        if (!enclosure) return new Program(started.argv, cwd, started.env, secrets);
        const confined = wrapped(enclosure.wrapper, started.argv, started.env, envProgram);
        return new Program(confined.argv, cwd, confined.env, secrets);
      },
    };
  }

  /** For a job that was planned, once it has ended. Says what the sandbox had to do with its result. */
  async conclude(project: Project, run: Run): Promise<Obstacle | undefined> {
    const obstacle = await this.sandboxes.of(this.siteOf(project))?.conclude(run, () => this.needsOf(project));
    if (!obstacle?.ask || this.grants.areAllowed) return obstacle;
    return { note: `${obstacle.note} Only the runner's owner can change that, under [policy] in its file.` };
  }

  /** A plugin or a delivery must not start a `node` that a confined command has put in its way. */
  private outsideVariables({ kind }: Purpose): NodeJS.ProcessEnv {
    if (kind !== 'delivery' && (kind !== 'plugin' || !this.confinement.backend)) return process.env;
    return { ...process.env, PATH: trustedFolders(this.config.settings).join(delimiter) };
  }

  private async enclose(purpose: Purpose, cwd: string, profile?: ShellProfile): Promise<Enclosure | undefined> {
    // It needs the owner's credentials, and runs nothing of a session's.
    if (purpose.kind === 'delivery') return undefined;
    // A plugin is the owner's own program, so it stays outside unless its entry says otherwise.
    const own =
      purpose.kind === 'plugin' ? accessOf(purpose.settings.sandbox) : purpose.kind === 'job' ? purpose.job.access : {};
    if (own.unconfined) return undefined;
    this.sandboxes.check();
    const [site, needs] =
      purpose.kind === 'plugin' ? this.forPlugin(purpose.settings, own, profile) : this.forProject(purpose);
    try {
      return await this.sandboxes.of(site)?.enclose({ ...needs, cwd });
    } catch (error) {
      const known = fileError(error, "the sandbox's files");
      if (known instanceof DomainError && known.kind === 'disk_full') throw known;
      const message = `The sandbox could not be set up: ${errorMessage(error)}.`;
      throw new DomainError('sandbox_unavailable', message, 'Nothing was run. Retry, then tell the user.');
    }
  }

  private forProject(purpose: Extract<Purpose, ProjectPurpose>): [Site, Needs] {
    const { project, scratch, named } = purpose;
    const needs = { ...this.needsOf(project, named), scratch };
    return [
      this.siteOf(project),
      purpose.kind === 'job' ? { ...needs, job: purpose.job } : { ...needs, mayWrite: false },
    ];
  }

  private forPlugin({ id, command, args, cwd }: ProviderSettings, own: Access, profile?: ShellProfile): [Site, Needs] {
    const site = { root: realOf(cwd) ?? cwd, stateDir: join(this.config.dataDir, 'plugins', id), isOwners: true };
    return [site, { ...this.needsWith(own, profile, [command, ...args]), cwd, mayWrite: false }];
  }

  private siteOf({ root, stateDir, entry }: Project): Site {
    const sourceRoot = entry.worktree && this.projects.find(entry.worktree.source)?.root;
    return { root, stateDir, sourceRoot, isOwners: !entry.made_by_tool && !entry.worktree };
  }

  /** All of a project's programs share a network, so each is planned with the registries of the project's profile. */
  private needsOf(project: Project, named: string[] = []): Needs {
    const profile = findProfile(this.config.settings.shell, project.entry.shell_profile);
    return {
      ...this.needsWith(this.grants.lasting(project), profile, named),
      cwd: project.root,
      mayWrite: project.entry.allow_patch,
    };
  }

  private needsWith(
    granted: Access,
    profile: ShellProfile | undefined,
    named: string[],
  ): Omit<Needs, 'cwd' | 'mayWrite'> {
    const { policy } = this.config.settings;
    const configured = accessOf(policy);
    const projects = this.projects.all().map(({ root }) => root);
    const { hosts = [] } = joinAccess(configured, granted);
    const untrusted = [...projects, ...(granted.write ?? [])];
    const choices = { env: profile?.env ?? {}, named: [...pathsInProfile(profile), ...named], untrusted };
    return { choices, configured, granted, projects, reach: { usual: policy.network, hosts } };
  }

  private profileFor(purpose: Purpose): ShellProfile | undefined {
    const { shell } = this.config.settings;
    switch (purpose.kind) {
      case 'job':
        return projectProfile(shell, purpose.project.entry.shell_profile);
      case 'language-server':
      case 'browser':
      case 'delivery':
        // A profile could put the project's own programs on the PATH.
        return undefined;
      case 'plugin':
        return pluginProfile(shell, purpose.settings.profile);
    }
  }
}
