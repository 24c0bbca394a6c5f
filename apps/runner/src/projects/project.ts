import { DomainError, clip, relativeTo } from '@farhand/protocol';
import type { Mutex } from 'async-mutex';
import { basename, dirname, join, posix, relative } from 'node:path';
import type { ProjectEntry } from '../config/runner-settings.js';
import { fileError } from '../files/file-errors.js';
import { isWithin } from '../files/is-within.js';
import { followPath, nameOnDisk } from '../files/real-path.js';
import type { SecretsPolicy } from './secrets-policy.js';

interface ResolvedPath {
  /** As the caller gave it, tidied: relative, and `.` for the root. */
  path: string;
  /** Absolute, with every link followed. */
  real: string;
  /** `real`, relative to the root. */
  realPath: string;
  exists: boolean;
}

/** A folder that this runner serves, and the boundary around it. Every path from outside goes through here. */
export class Project {
  /** When a tool last finished writing. */
  lastWrittenAt = 0;
  private writesHeldUntil: Promise<unknown> = Promise.resolve();

  constructor(
    readonly entry: ProjectEntry,
    /** Absolute and real. */
    readonly root: string,
    /** For what the runner keeps about this project. It is outside the root, and may not exist yet. */
    readonly stateDir: string,
    readonly secrets: SecretsPolicy,
    private readonly writeLock: () => Mutex,
  ) {}

  get id(): string {
    return this.entry.id;
  }

  /** Follows a path, which need not exist, and refuses it if it leaves the root or touches `.git` or a secret. */
  async resolve(given: string): Promise<ResolvedPath> {
    const path = this.tidy(given);
    this.admit(path, path);
    const { real, exists } = await followPath(join(this.root, path)).catch((error: unknown) => {
      throw fileError(error, path);
    });
    return { path, real, realPath: this.confine(real, path), exists };
  }

  /** As `resolve`, but a link at the end is not followed: the absolute path to delete or rename. */
  async resolveEntry(given: string): Promise<string> {
    const path = this.tidy(given);
    this.admit(path, path);
    if (path === '.') throw invalidPath(given, "is the project's root", 'Name a file inside it.');
    const folder = await this.resolve(dirname(path));
    const entry = join(folder.real, await nameOnDisk(folder.real, basename(path)));
    this.confine(entry, path);
    return entry;
  }

  /** Runs work that reads and then writes the project's files, with no other tool writing meanwhile. */
  async write<Result>(work: () => Promise<Result>): Promise<Result> {
    this.requireWritable();
    await this.untilWritable();
    return this.writeLock()
      .runExclusive(work)
      .finally(() => (this.lastWrittenAt = Date.now()));
  }

  requireWritable(): void {
    if (this.entry.allow_patch) return;
    throw new DomainError(
      'permission_denied',
      "The runner's owner made this project read-only (allow_patch = false).",
      'Ask the user to change that.',
    );
  }

  /** Makes edits and new commands wait, so that a snapshot being taken does not include their work. */
  holdWrites(until: Promise<unknown>): void {
    this.writesHeldUntil = Promise.allSettled([this.writesHeldUntil, until]).then(() => undefined);
  }

  async untilWritable(): Promise<void> {
    await this.writesHeldUntil;
  }

  /** The owner may have named the root through a link. */
  private tidy(given: string): string {
    return tidy(relativeTo(this.entry.path, relativeTo(this.root, given)));
  }

  private confine(real: string, given: string): string {
    if (!isWithin(this.root, real))
      throw invalidPath(given, 'leads outside the project through a link', 'Use a path inside the project.');
    const realPath = relative(this.root, real) || '.';
    this.admit(realPath, given);
    return realPath;
  }

  private admit(path: string, given: string): void {
    if (/(^|\/)\.git(\/|$)/i.test(path)) {
      throw new DomainError(
        'sensitive_path',
        `${clip(given, 200)} is Git's own data.`,
        'Use git_status, show_changes or a git command.',
      );
    }
    if (this.secrets.hides(path)) {
      throw new DomainError(
        'sensitive_path',
        `${clip(given, 200)} is hidden by the runner's secrets policy.`,
        'Work without it, or ask the user.',
      );
    }
  }
}

function tidy(given: string): string {
  if (/[\0\p{Cs}]/u.test(given)) throw invalidPath(given, 'holds a NUL or half a character', 'Remove it.');
  if (given.startsWith('/'))
    throw invalidPath(given, 'is outside the project', "Give it relative to the project's root.");
  if (given.split('/').includes('..')) throw invalidPath(given, 'holds ".."', "Give it from the project's root.");
  return posix.normalize(given).replace(/\/$/, '');
}

function invalidPath(given: string, problem: string, next: string): DomainError {
  return new DomainError('invalid_path', `The path ${JSON.stringify(clip(given, 200))} ${problem}.`, next);
}
