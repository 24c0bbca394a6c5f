import { SessionChanges, totalsOf } from '@farhand/protocol';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { setMaxListeners } from 'node:events';
import { RunnerConfig } from '../config/runner-config.js';
import { listChanges, outcomeKey } from '../git/changes.js';
import { isFileMode } from '../git/modes.js';
import { raw, shown } from '../git/raw-path.js';
import { withholdSecrets } from '../git/withhold-secrets.js';
import type { Project } from '../projects/project.js';
import { ProjectSnapshots } from './project-snapshots.js';

/**
 * Snapshots of projects' source, each named by its Git tree id. A baseline's or a checkpoint's tree stays readable;
 * any other only until a few newer ones have been taken.
 */
@Injectable()
export class SnapshotStore implements OnModuleDestroy {
  private readonly projects = new Map<string, ProjectSnapshots>();
  private readonly closing = new AbortController();

  constructor(private readonly config: RunnerConfig) {
    setMaxListeners(0, this.closing.signal);
  }

  /** The id of the source as it is now: it reflects every change made before the call. */
  async fingerprint(project: Project): Promise<string> {
    return (await this.of(project).take()).tree;
  }

  async paths(project: Project, tree: string): Promise<string[]> {
    return (await this.of(project).objects.paths(tree)).map(shown);
  }

  /** A file's bytes, or `undefined` if the tree has no regular file there. */
  async read(project: Project, tree: string, path: string): Promise<Buffer | undefined> {
    const { objects } = this.of(project);
    const entry = (await objects.entries(tree, path)).find((found) => found.path === raw(path));
    return entry && isFileMode(entry.mode) ? (await objects.read([entry.id])).get(entry.id) : undefined;
  }

  /** The paths that differ. A rename gives both of its names. */
  async changedPaths(project: Project, before: string, after: string): Promise<string[]> {
    return (await this.of(project).objects.differences(before, after)).map(({ after: { path } }) => shown(path));
  }

  /** The changed files with their line counts, less any that have become secret since. */
  async changes(
    project: Project,
    before: string,
    after: string,
    maxFiles: number,
    signal: AbortSignal,
  ): Promise<Omit<SessionChanges, 'fingerprint' | 'baseline'>> {
    const changes = before === after ? [] : await listChanges(this.of(project).objects.since(before, after, signal));
    const files = (await withholdSecrets(changes, project.secrets, new Set())).map((change) => ({
      ...change.file,
      version: outcomeKey(change),
    }));
    return { files: files.slice(0, maxFiles), ...totalsOf(files) };
  }

  of(project: Project): ProjectSnapshots {
    const snapshots =
      this.projects.get(project.stateDir) ??
      new ProjectSnapshots(project, this.config.settings.snapshots, this.closing.signal);
    this.projects.set(project.stateDir, snapshots);
    return snapshots;
  }

  /** For a project whose state has been deleted. */
  forget(stateDir: string): void {
    this.projects.delete(stateDir);
  }

  async onModuleDestroy(): Promise<void> {
    this.closing.abort();
    await Promise.all([...this.projects.values()].map((snapshots) => snapshots.idle()));
  }
}
