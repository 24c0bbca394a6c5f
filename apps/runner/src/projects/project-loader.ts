import { DomainError } from '@farhand/protocol';
import { Logger } from '@nestjs/common';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pathFrom } from '../config/load-config.js';
import type { RunnerConfig } from '../config/runner-config.js';
import { ProjectEntry } from '../config/runner-settings.js';
import { readTomlFile } from '../config/toml-file.js';
import { ifMissing } from '../files/file-errors.js';
import { allowedRoot } from './allowed-root.js';
import { ProjectRegistry } from './project-registry.js';

/** The projects of the settings, where a fault stops the start, and then those of the registry folder. */
export async function loadProjects(config: RunnerConfig): Promise<ProjectRegistry> {
  const registry = new ProjectRegistry(config);
  const add = async (entry: ProjectEntry): Promise<void> => {
    if (registry.find(entry.id))
      throw new DomainError('project_exists', `Two projects have the id ${entry.id}.`, 'Give each its own.');
    const root = await allowedRoot(config, entry.path, rootsFor(entry, config));
    if (!(await stat(root).catch(ifMissing))?.isDirectory()) {
      throw new DomainError('not_directory', `${entry.path} is not a folder.`, 'Check the path.');
    }
    registry.add(entry, root);
  };

  for (const entry of config.settings.projects) await add(entry);
  const names = (await readdir(config.registryDir).catch(ifMissing)) ?? [];
  for (const name of names.filter((candidate) => /^[^.].*\.toml$/i.test(candidate)).sort()) {
    const file = join(config.registryDir, name);
    try {
      const entry = await readTomlFile(file, ProjectEntry);
      await add({ ...entry, path: pathFrom(file, entry.path) });
    } catch (error) {
      // One unplugged disk must not take the other projects offline.
      if (!(error instanceof DomainError)) throw error;
      new Logger('Runner').warn(`Not serving ${file}: ${error.explanation}`);
    }
  }
  return registry;
}

function rootsFor({ path, worktree, made_by_tool }: ProjectEntry, config: RunnerConfig): readonly string[] {
  if (worktree) return [config.worktreesDir];
  // The owner may name any folder. A tool wrote a real path, so one that now leads elsewhere has been swapped for a link.
  return config.allowedRoots ?? [made_by_tool ? path : '/'];
}
