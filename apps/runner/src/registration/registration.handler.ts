import {
  DomainError,
  type InputOf,
  type OutputOf,
  createProject,
  listProjects,
  locateRoot,
  projectAtPath,
  registerProject,
  slug,
  unregisterProject,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles } from '../connection/handles.js';
import { fileError, ifMissing } from '../files/file-errors.js';
import { isWithin } from '../files/is-within.js';
import { followPath } from '../files/real-path.js';
import { Git } from '../git/git.js';
import { allowedRoot } from '../projects/allowed-root.js';
import { ProjectRegistry } from '../projects/project-registry.js';
import { RegistryFiles } from '../projects/registry-files.js';
import { SecretsPolicy } from '../projects/secrets-policy.js';

type Registration = InputOf<typeof registerProject>;

/** Lists, adds and removes projects at a caller's request, within what the runner's owner allows. */
@Injectable()
export class RegistrationHandler {
  private readonly oneAtATime = new Mutex();

  constructor(
    private readonly config: RunnerConfig,
    private readonly registry: ProjectRegistry,
    private readonly files: RegistryFiles,
  ) {}

  @Handles(listProjects)
  list(): OutputOf<typeof listProjects> {
    return this.registry.all().map(({ entry: { id, name = id, description, allow_patch, worktree }, root }) => ({
      id,
      name,
      root,
      description,
      allowPatch: allow_patch,
      worktree: worktree && { source: worktree.source, branch: worktree.branch, base: worktree.base },
    }));
  }

  @Handles(registerProject)
  register(request: Registration): Promise<OutputOf<typeof registerProject>> {
    return this.oneAtATime.runExclusive(async () => {
      const root = await this.existingRoot(request.path);
      if (this.registry.find(request.id)?.root === root && !request.overwrite) return { id: request.id };
      await this.requireFreeId(request);
      return this.save(request, root);
    });
  }

  @Handles(createProject)
  create(request: InputOf<typeof createProject>): Promise<OutputOf<typeof createProject>> {
    const { path, name, description, template, gitInit, adoptEmpty } = request;
    return this.oneAtATime.runExclusive(async () => {
      const root = await this.admit(path);
      await this.requireFreeId(request);
      if (this.readOnlyAround(root)) {
        throw new DomainError(
          'permission_denied',
          `${path} overlaps a project that the runner's owner made read-only.`,
          'Choose another folder.',
        );
      }
      try {
        const present = await readdir(root).catch(ifMissing);
        if (present?.length)
          throw new DomainError(
            'already_exists',
            `${path} is not empty.`,
            'Use register_project for a folder that has files.',
          );
        if (present && !adoptEmpty)
          throw new DomainError('already_exists', `${path} exists.`, 'Pass adopt_existing_empty: true to use it.');
        await mkdir(root, { recursive: true });
        if (template === 'basic')
          await writeFile(join(root, 'README.md'), `# ${name}\n${description ? `\n${description}\n` : ''}`, {
            flag: 'wx',
          });
      } catch (error) {
        throw fileError(error, path);
      }
      if (gitInit) await new Git(root).run(['init', '--quiet']);
      return this.save(request, root);
    });
  }

  @Handles(locateRoot)
  async locate({ path }: InputOf<typeof locateRoot>): Promise<OutputOf<typeof locateRoot>> {
    return { root: await this.admit(path) };
  }

  @Handles(projectAtPath)
  atPath({ path, register }: InputOf<typeof projectAtPath>): Promise<OutputOf<typeof projectAtPath>> {
    return this.oneAtATime.runExclusive(async () => {
      const followed = isAbsolute(path) ? await followPath(path).catch(() => undefined) : undefined;
      const known = this.registry.all().find(({ root }) => root === followed?.real);
      if (known) return { id: known.id };
      if (!register)
        throw new DomainError(
          'insufficient_scope',
          'That folder is not a project, and registering it needs project:write.',
          'list_projects names yours.',
        );

      const root = await this.existingRoot(path);
      const stem = slug(basename(root), 50) || 'project';
      let id = stem;
      for (let suffix = 2; await this.files.isTaken(id); suffix++) id = `${stem}-${suffix}`;
      return this.save({ id, name: basename(root).slice(0, 120), allowPatch: true }, root);
    });
  }

  @Handles(unregisterProject)
  unregister({ id, root }: InputOf<typeof unregisterProject>): Promise<OutputOf<typeof unregisterProject>> {
    return this.oneAtATime.runExclusive(async () => {
      const project = this.registry.find(id);
      if (project?.root !== root) return {};
      this.files.requireMadeByTool(id);
      await this.files.remove(project);
      return {};
    });
  }

  private async save(
    { id, name, description, allowPatch }: Omit<Registration, 'path' | 'overwrite'>,
    root: string,
  ): Promise<{ id: string }> {
    await this.files.save({ id, path: root, name, description, allow_patch: allowPatch && !this.readOnlyAround(root) });
    return { id };
  }

  private async requireFreeId({ id, overwrite }: Registration): Promise<void> {
    if (!(await this.files.isTaken(id))) return;
    if (!overwrite)
      throw new DomainError(
        'project_exists',
        `The runner already has a project ${id}.`,
        'Choose another id, or pass overwrite: true.',
      );
    this.files.requireMadeByTool(id);
  }

  private async existingRoot(path: string): Promise<string> {
    const root = await this.admit(path);
    if ((await stat(root).catch(ifMissing))?.isDirectory()) return root;
    throw new DomainError(
      'not_directory',
      `${path} is not a folder.`,
      'Check the path, or make it with create_project.',
    );
  }

  /** A root inside `.git` or a secret folder would put its files within reach under innocent names. */
  private async admit(path: string): Promise<string> {
    const { settings, worktreesDir, allowedRoots } = this.config;
    const root = await allowedRoot(this.config, path, allowedRoots ?? this.registry.all().map(({ root }) => root));
    if (
      /\/\.git(\/|$)/i.test(root) ||
      isWithin(worktreesDir, root) ||
      new SecretsPolicy(root, settings.secrets, []).rootIsSecret
    ) {
      throw new DomainError(
        'sensitive_path',
        `${path} is Git's data, a worktree or a secret folder.`,
        'Choose another folder.',
      );
    }
    return root;
  }

  private readOnlyAround(root: string): boolean {
    return this.registry
      .all()
      .some(
        (other) =>
          !other.entry.allow_patch &&
          !other.entry.made_by_tool &&
          (isWithin(other.root, root) || isWithin(root, other.root)),
      );
  }
}
