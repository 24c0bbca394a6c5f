import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { delimiter } from 'node:path';
import type { ShellProfile } from '../config/command-policy.js';
import { RunnerConfig } from '../config/runner-config.js';
import type { Project } from '../projects/project.js';
import { type ProgramCommand, commandLine } from './command-line.js';
import { commandEnvironment, secretValues } from './environment.js';
import { ProjectMasks } from './masks/project-masks.js';
import { Program } from './program.js';
import { type Confinement, Sandbox } from './sandbox/sandbox.js';

/**
 * A caller says what a program is for, and never whether it is confined. Commands, checks, skill scripts, worktree
 * set-up and coding agents are all jobs. `temp` becomes a confined program's `/tmp`, and it may write `scratch`.
 */
type Purpose =
  | { kind: 'job'; project: Project; temp: string; scratch: string }
  | { kind: 'language-server'; project: Project; temp: string }
  | { kind: 'plugin'; profile?: string };

interface Additions {
  /** These win over the runner's variables and the shell profile's. */
  env?: Record<string, string>;
  /** This goes in front of Python's module path. */
  pythonPath?: string;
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
export class ProgramLauncher {
  constructor(
    private readonly config: RunnerConfig,
    private readonly sandbox: Sandbox,
    private readonly masks: ProjectMasks,
  ) {}

  /** Refuses now a job that could not be started when its turn came. */
  async checkJob(project: Project): Promise<void> {
    this.projectProfile(project);
    await this.sandbox.check();
  }

  async prepare(purpose: Purpose, cwd: string): Promise<LaunchContext> {
    const { credentials } = this.config;
    const profile = this.profileFor(purpose);
    const confinement = await this.confinementFor(purpose, cwd);
    const known = 'project' in purpose ? (await this.masks.inOutput(purpose.project)).values : [];
    return {
      sandboxed: confinement !== undefined,
      mustStayAbsent: confinement?.mustStayAbsent,
      async program(command, { env: added, pythonPath } = {}) {
        const env = commandEnvironment(process.env, { ...profile?.env, ...added, PWD: cwd }, credentials);
        if (pythonPath) env.PYTHONPATH = [pythonPath, env.PYTHONPATH].filter(Boolean).join(delimiter);
        const argv = [...(confinement?.wrapper ?? []), ...(await commandLine(command, profile, env.PATH))];
        return new Program(argv, cwd, env, [...new Set([...secretValues(env, credentials), ...known])]);
      },
    };
  }

  private async confinementFor(purpose: Purpose, cwd: string): Promise<Confinement | undefined> {
    switch (purpose.kind) {
      case 'job': {
        const { project, temp, scratch } = purpose;
        return this.sandbox.confine(project, { cwd, temp, scratch: [scratch], mayWrite: project.entry.allow_patch });
      }
      case 'language-server':
        return this.sandbox.confine(purpose.project, { cwd, temp: purpose.temp, scratch: [], mayWrite: false });
      case 'plugin':
        // A plugin is the owner's own program, and belongs to no project.
        return undefined;
    }
  }

  private profileFor(purpose: Purpose): ShellProfile | undefined {
    switch (purpose.kind) {
      case 'job':
        return this.projectProfile(purpose.project);
      case 'language-server':
        // A profile could put the project's own programs on the PATH.
        return undefined;
      case 'plugin':
        return this.profile(
          purpose.profile,
          (name) => new Error(`Its profile "${name}" is not among [shell.profiles].`),
        );
    }
  }

  private projectProfile({ entry }: Project): ShellProfile | undefined {
    return this.profile(
      entry.shell_profile,
      (name) =>
        new DomainError(
          'agent_capability_unavailable',
          `The project's shell profile "${name}" is not among the runner's [shell.profiles].`,
          "Ask the user to correct the runner's configuration.",
        ),
    );
  }

  private profile(chosen: string | undefined, unknown: (name: string) => Error): ShellProfile | undefined {
    const { default_profile, profiles } = this.config.settings.shell;
    const name = chosen ?? default_profile;
    if (name === undefined) return undefined;
    if (!Object.hasOwn(profiles, name)) throw unknown(name);
    return profiles[name];
  }
}
