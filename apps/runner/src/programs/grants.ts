import { type Access, DomainError, Grant, errorCode, errorMessage, joinAccess } from '@farhand/protocol';
import { Injectable, Logger } from '@nestjs/common';
import { lstatSync, mkdirSync, readFileSync, realpathSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Subject } from 'rxjs';
import { z } from 'zod';
import { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { flush } from '../files/flush.js';
import { isWithin } from '../files/is-within.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import type { Project } from '../projects/project.js';

const FILE = 'grants.json';
const MAX_GRANTS = 100;
const Stored = z.object({ format: z.literal(1), grants: z.array(Grant) });

/**
 * What the runner's owner has opened for each project, beyond the runner's file. A worktree has its source's grants.
 * Each change is one synchronous step, so two commands cannot both use a grant that is for one run.
 */
@Injectable()
export class Grants {
  /** Each project for which `lasting` may now answer differently, worktrees included. */
  readonly changed = new Subject<Project>();
  private readonly logger = new Logger(Grants.name);
  /** By state folder. */
  private readonly known = new Map<string, Grant[]>();

  constructor(
    private readonly config: RunnerConfig,
    private readonly projects: ProjectRegistry,
  ) {}

  get areAllowed(): boolean {
    return this.config.settings.policy.allow_asking;
  }

  /** What every command of the project has. It is never `unconfined`. */
  lasting(project: Project): Access {
    return this.opened(this.inForce(project).filter(({ command }) => !command));
  }

  /** What the command with this digest has besides, each time that it runs. */
  boundTo(project: Project, digest: string): Access {
    return this.opened(this.inForce(project).filter(({ command, once }) => command?.digest === digest && !once));
  }

  /** Uses up what was granted for one run of the command with this digest. */
  async take(project: Project, digest: string): Promise<Access> {
    const due = this.inForce(project).filter(
      ({ command, once }) => command?.digest === digest && once?.root === project.root,
    );
    if (due.length > 0) await this.replace(project, due, []);
    return this.opened(due);
  }

  /** Oldest first, whether or not they are allowed now. */
  list(project: Project): Grant[] {
    const { stateDir } = this.holderOf(project);
    const grants = this.known.get(stateDir) ?? this.load(stateDir);
    this.known.set(stateDir, grants);
    return grants.filter(({ once }) => !once || once.expiresAt > Date.now());
  }

  requireAllowed(): void {
    if (this.areAllowed) return;
    throw new DomainError(
      'permission_denied',
      'The runner does not take requests for access.',
      'Its owner can set allow_asking = true under [policy] in its file.',
    );
  }

  /** The caller has checked what it opens. */
  async add(project: Project, grant: Grant): Promise<void> {
    this.requireAllowed();
    if (this.list(project).length >= MAX_GRANTS) {
      throw new DomainError(
        'too_large',
        `The project has ${MAX_GRANTS} grants.`,
        "Ask the user to withdraw some on the project's page.",
      );
    }
    await this.replace(project, [], [grant]);
  }

  /** Returns the grant, or nothing if it was already gone. */
  async withdraw(project: Project, id: string): Promise<Grant | undefined> {
    const grant = this.list(project).find((other) => other.id === id);
    if (grant) await this.replace(project, [grant], []);
    return grant;
  }

  private inForce(project: Project): Grant[] {
    return this.areAllowed ? this.list(project) : [];
  }

  /** A command may since have put a link in a path's place, and the owner may have moved Farhand's files into it. */
  private opened(grants: Grant[]): Access {
    const isAsGranted = (path: string): boolean =>
      isReal(path) && !this.config.privatePaths.some((own) => isWithin(own, path) || isWithin(path, own));
    return joinAccess(
      ...grants.map(({ access }) => ({
        ...access,
        read: access.read?.filter(isAsGranted),
        write: access.write?.filter(isAsGranted),
      })),
    );
  }

  private holderOf(project: Project): Project {
    const line = [project];
    for (const { entry } of line) {
      const source = entry.worktree && this.projects.find(entry.worktree.source);
      if (source && !line.includes(source)) line.push(source);
    }
    return line.at(-1) ?? project;
  }

  private load(stateDir: string): Grant[] {
    const file = join(stateDir, FILE);
    try {
      return Stored.parse(JSON.parse(readFileSync(file, 'utf8'))).grants;
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') this.logger.warn(`Ignoring the grants in ${file}: ${errorMessage(error)}`);
      return [];
    }
  }

  private async replace(project: Project, gone: Grant[], added: Grant[]): Promise<void> {
    const { stateDir } = this.holderOf(project);
    const grants = [...this.list(project).filter((grant) => !gone.includes(grant)), ...added];
    const file = join(stateDir, FILE);
    try {
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.new`, JSON.stringify({ format: 1, grants }), { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    } catch (error) {
      throw fileError(error, "the project's grants");
    }
    this.known.set(stateDir, grants);
    if ([...gone, ...added].some(({ command }) => !command)) {
      for (const other of this.projects.all()) if (this.holderOf(other).stateDir === stateDir) this.changed.next(other);
    }
    await flush(stateDir);
  }
}

/** Whether no part of a path is a link. Its end need not exist. */
function isReal(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) ? realpathSync.native(path) === path : isReal(dirname(path));
  } catch {
    return false;
  }
}
