import { ProjectDirectory } from '@farhand/projects';
import { DomainError, type PluginRights, clip } from '@farhand/protocol';
import { RunnerDirectory } from '@farhand/runners';
import { type Owner, type ProjectHandle, type Role, type ToolCall, isAtLeast } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

/** A plugin is a program, so it takes the role that runs programs. */
export const PLUGIN_ROLE: Role = 'developer';

/** A runner, and what the caller is to it. The runner decides from that which plugins they may use. */
export interface PluginHost {
  key: string;
  clientId: string;
  standing: PluginRights;
  /** All of the caller's on it, whatever their role. */
  projects: ProjectHandle[];
}

/** The runners whose plugins a caller may ask about: their own, and those where they develop. Others do not exist. */
@Injectable()
export class PluginAccess {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly runners: RunnerDirectory,
  ) {}

  async all(caller: Owner): Promise<PluginHost[]> {
    const visible = await this.projects.visibleTo(caller);
    const developed = visible.filter(({ role }) => isAtLeast(role, PLUGIN_ROLE));
    return (await this.runners.select(caller, developed, [])).map(({ key, clientId, ownerId }) => {
      const onIt = ({ runnerKey }: ProjectHandle): boolean => runnerKey === key;
      const standing = ownerId === caller.ownerId ? 'owner' : developed.filter(onIt).map(({ localId }) => localId);
      return { key, clientId, standing, projects: visible.filter(onIt) };
    });
  }

  async byKey(caller: Owner, key: string): Promise<PluginHost> {
    const host = (await this.all(caller)).find((candidate) => candidate.key === key);
    if (host) return host;
    throw new DomainError('unknown_agent', 'That is not from a runner whose plugins you may use.', 'List them again.');
  }

  /** The one that `runner` names, else the project's, else the only one. */
  async choose({ principal, project }: ToolCall, runner: string | undefined): Promise<PluginHost> {
    const all = await this.all(principal);
    const named = all.filter(({ clientId }) => clientId === (runner ?? clientId));
    const [only, another] = named.filter(({ key }) => key === (project?.runnerKey ?? key));
    if (only && !another) return only;
    if (another) {
      throw new DomainError('invalid_arguments', 'That could mean several runners.', 'Give runner, or project.', {
        details: { runners: named.map(({ clientId }) => clientId) },
      });
    }
    if (named.length > 0) throw elsewhere();
    const shown = runner === undefined ? '' : ` ${JSON.stringify(clip(runner, 80))}`;
    throw new DomainError(
      'unknown_agent',
      `You have no runner${shown} whose plugins you may use.`,
      'That takes its owner, or a developer of one of its projects.',
    );
  }
}

export function elsewhere(): DomainError {
  return new DomainError(
    'invalid_arguments',
    'The project is on another runner than the plugin.',
    'Leave project and session_id out.',
  );
}
