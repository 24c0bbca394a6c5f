import { Destination } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { resolve } from 'node:path';
import { RunnerConfig } from '../../config/runner-config.js';
import type { ProjectRequest } from '../../connection/handles.js';
import { Git } from '../../git/git.js';
import { findCommit, findRepository } from '../../git/repository.js';
import type { KeptRevision } from '../../snapshots/project-snapshots.js';

export interface Remote {
  name: string;
  /** Where a push goes. It may hold credentials. */
  url: string;
  /** The address as the repository has it, before any `insteadOf`. */
  written: string;
}

/** Finds where a project's work is pushed to. It asks no remote. */
@Injectable()
export class Remotes {
  constructor(private readonly config: RunnerConfig) {}

  async destinationOf(kept: KeptRevision, { project, signal }: ProjectRequest): Promise<Destination | undefined> {
    const { git } = await findRepository(new Git(project.root, { signal }));
    if (!git) return undefined;
    const remote = await this.of(git);
    if (!remote) return { unpushed: 0 };
    const { head, branch } = kept;
    const [tracked, counted] = await Promise.all([
      branch && findCommit(git, `refs/remotes/${remote.name}/${branch}`),
      head && git.attempt(['rev-list', '--count', head, '--not', `--remotes=${remote.name}`]),
    ]);
    return {
      url: withoutCredentials(remote.url),
      base: tracked ? branch : undefined,
      unpushed: counted ? Number(counted.stdout.toString()) : 0,
    };
  }

  /** A branch's own upstream is passed over, since a session can set one. */
  async of(git: Git): Promise<Remote | undefined> {
    if (!this.config.settings.policy.allow_push) return undefined;
    const settings = (
      await git.attempt(['config', '-z', '--get-regexp', '^remote\\.(.*\\.url|pushdefault)$'])
    ).stdout.toString();
    const urls = new Map(
      [...settings.matchAll(/remote\.([^\n\0]+)\.url\n([^\0]+)/g)].map(([, name = '', url = '']) => [name, url]),
    );
    const chosen = [...settings.matchAll(/remote\.pushdefault\n([^\0]+)/g)].at(-1)?.[1];
    const name = [chosen, 'origin', ...(urls.size === 1 ? urls.keys() : [])].find((one = '') => urls.has(one));
    if (name === undefined) return undefined;
    const url = await git.text(['remote', 'get-url', '--push', '--', name]);
    const isPath = !/^[^/]+:/.test(url);
    return {
      name,
      written: urls.get(name) ?? url,
      url: isPath ? resolve(await git.text(['rev-parse', '--show-toplevel']), url) : url,
    };
  }
}

export function withoutCredentials(url: string): string {
  return url.replace(/^(https?:\/\/)[^/]*@/i, '$1').replace(/^(\w+:\/\/[^/:]*):[^/]*@/, '$1@');
}
