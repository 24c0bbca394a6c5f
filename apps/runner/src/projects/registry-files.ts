import { DomainError } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { mkdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { pathFrom } from '../config/load-config.js';
import { RunnerConfig } from '../config/runner-config.js';
import { ProjectEntry } from '../config/runner-settings.js';
import { readTomlFile } from '../config/toml-file.js';
import { ifMissing } from '../files/file-errors.js';
import { entriesOf } from '../files/measure.js';
import { inBatches } from '../pacing/batches.js';
import { ProjectRegistry } from './project-registry.js';
import type { Project } from './project.js';

/** Keeps the projects that tools make, as `<id>.toml` in the registry folder, so that they outlive the runner. */
@Injectable()
export class RegistryFiles {
  constructor(
    private readonly config: RunnerConfig,
    private readonly registry: ProjectRegistry,
  ) {}

  /** Also true of a file that is not being served, such as one whose disk is unplugged. */
  async isTaken(id: string): Promise<boolean> {
    return this.registry.find(id) !== undefined || (await stat(this.fileOf(id)).catch(ifMissing)) !== undefined;
  }

  /** The folder that each file names, served or not. */
  async paths(): Promise<string[]> {
    const files = entriesOf(this.config.registryDir).filter((file) => /\.toml$/i.test(file));
    const paths = await inBatches(files, (file) =>
      readTomlFile(file, ProjectEntry).then(
        ({ path }) => pathFrom(file, path),
        () => [],
      ),
    );
    return paths.flat();
  }

  /** `entry.path` is real and allowed. */
  async save(entry: ProjectEntry): Promise<Project> {
    const stored = { ...entry, made_by_tool: true };
    const draft = join(this.config.registryDir, `.${entry.id}.draft`);
    await mkdir(this.config.registryDir, { recursive: true, mode: 0o700 });
    await writeFile(draft, stringify(stored), { flush: true });
    await rename(draft, this.fileOf(entry.id));
    return this.registry.add(stored, entry.path);
  }

  async remove({ id }: Project): Promise<void> {
    await rm(this.fileOf(id), { force: true });
    this.registry.remove(id);
  }

  /** What the owner wrote is policy: undoing it would let a model register the folder again on its own terms. */
  requireMadeByTool(id: string): void {
    if (this.registry.find(id)?.entry.made_by_tool) return;
    throw new DomainError(
      'permission_denied',
      `The runner's owner configured the project ${id}, so no tool may replace or remove it.`,
      'Ask the user to change it on the runner.',
    );
  }

  private fileOf(id: string): string {
    return join(this.config.registryDir, `${id}.toml`);
  }
}
