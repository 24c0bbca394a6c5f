import { DomainError, sha256Hex } from '@farhand/protocol';
import { Mutex } from 'async-mutex';
import { join } from 'node:path';
import type { RunnerConfig } from '../config/runner-config.js';
import type { ProjectEntry } from '../config/runner-settings.js';
import { ifMissing } from '../files/file-errors.js';
import { realpath } from '../files/quick-fs.js';
import { isWithin } from '../files/is-within.js';
import { Project } from './project.js';
import { SecretsPolicy } from './secrets-policy.js';

/** The projects that this runner serves. It is filled before any other provider's `onModuleInit`. */
export class ProjectRegistry {
  private readonly projects = new Map<string, Project>();
  private readonly locks = new Map<string, Mutex>();

  constructor(private readonly config: RunnerConfig) {}

  all(): Project[] {
    return [...this.projects.values()];
  }

  find(id: string): Project | undefined {
    return this.projects.get(id);
  }

  /** The project that a request names, provided that it is still the folder the server takes it for. */
  async open({ id, root }: { id: string; root: string }): Promise<Project> {
    const project = this.projects.get(id);
    if (project?.root !== root) {
      throw new DomainError(
        'unknown_project',
        `The runner no longer serves that folder as ${id}.`,
        'Call list_projects.',
      );
    }
    if ((await realpath(root).catch(ifMissing)) !== root) {
      throw new DomainError(
        'project_unavailable',
        `The folder of ${id} was moved or deleted.`,
        'Ask the user to restore it or share it again.',
      );
    }
    return project;
  }

  /** `root` is real, and the caller has checked that it is allowed. */
  add(entry: ProjectEntry, root: string): Project {
    const { dataDir, settings, privatePaths } = this.config;
    const secrets = new SecretsPolicy(root, settings.secrets, privatePaths);
    const project = new Project(entry, root, stateDirOf(dataDir, root), secrets, () => this.lockFor(root));
    this.projects.set(entry.id, project);
    return project;
  }

  remove(id: string): void {
    this.projects.delete(id);
  }

  /** Projects that lie one inside another share files, so they share the outermost one's lock. */
  private lockFor(root: string): Mutex {
    const outermost = this.all().reduce(
      (outer, project) => (isWithin(project.root, outer) ? project.root : outer),
      root,
    );
    const lock = this.locks.get(outermost) ?? new Mutex();
    this.locks.set(outermost, lock);
    return lock;
  }
}

export function stateDirOf(dataDir: string, root: string): string {
  return join(dataDir, 'projects', sha256Hex(root).slice(0, 16));
}
