import { DomainError, type InputOf, type JobState, clip, runSkillScript } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { RunnerConfig } from '../../config/runner-config.js';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { HEAD_BYTES } from '../../files/encoding.js';
import { fileError } from '../../files/file-errors.js';
import { withFile } from '../../files/open-file.js';
import { isWithin } from '../../files/is-within.js';
import { JobLauncher } from '../../jobs/job-launcher.js';
import { defaultShell } from '../../programs/find-program.js';
import { ProjectRegistry } from '../../projects/project-registry.js';
import { type FoundSkill, SkillLibrary, resolveIn } from './skill-library.js';
import { packageRevisionOf } from './skill-store.js';

/** Runs a script of a skill that the runner's owner provided, as a job like any other. */
@Injectable()
export class SkillScripts {
  constructor(
    private readonly config: RunnerConfig,
    private readonly library: SkillLibrary,
    private readonly launcher: JobLauncher,
    private readonly projects: ProjectRegistry,
  ) {}

  @Handles(runSkillScript)
  async run(request: InputOf<typeof runSkillScript>, { project }: ProjectRequest): Promise<JobState> {
    const { jobId, owner, path, args, cwd, timeoutSecs, packageRevision } = request;
    const known = await this.launcher.state(jobId);
    if (known) return known;

    const found = await this.library.choose(project, request);
    const { real, realPath } = await resolveIn(found.folder, path);
    this.requireOwners(found, real);
    if (!/^scripts\/.+\.(py|sh)$/i.test(realPath))
      throw new DomainError('invalid_path', `${clip(path, 200)} cannot be run.`, 'Name a .py or .sh under scripts/.');
    if (found.skill.trust === 'installed') await requireIntact(found, packageRevision);
    const argv = [await interpreterOf(real, path), real, ...args];
    const env = { PYTHONDONTWRITEBYTECODE: '1' };
    return this.launcher.start(project, { jobId, owner, command: { argv }, cwd, timeoutSecs, env });
  }

  /** What lies in a project can be rewritten by a tool, whichever root it was found through. */
  private requireOwners({ skill }: FoundSkill, script: string): void {
    const writable = [...this.projects.all().map(({ root }) => root), this.config.worktreesDir];
    if (!writable.some((root) => isWithin(root, script))) return;
    throw new DomainError(
      'skill_not_runnable',
      `${skill.skill_id} lies inside a project, and a project's own skills never run.`,
      "Follow its text instead. The runner's owner can install it with farhand skill add.",
    );
  }
}

async function requireIntact({ skill, folder }: FoundSkill, expected: string | undefined): Promise<void> {
  if (expected === undefined)
    throw new DomainError(
      'invalid_arguments',
      'An installed skill needs expected_package_revision.',
      'load_skill gives it.',
    );
  if ((await packageRevisionOf(folder.root).catch(() => undefined)) === expected) return;
  throw new DomainError(
    'invalid_skill',
    `The files of ${skill.skill_id} have changed since it was installed.`,
    'Ask the user to install it again with farhand skill add.',
  );
}

async function interpreterOf(real: string, path: string): Promise<string> {
  const head = await withFile(real, path, (file) => file.read(0, HEAD_BYTES)).catch((error: unknown) => {
    throw fileError(error, path);
  });
  if (/\.py$/i.test(real)) return 'python3';
  if (/^\ufeff|\r\n/.test(head.toString()))
    throw new DomainError(
      'invalid_skill',
      `${clip(path, 200)} has CRLF line endings or a BOM, which a shell cannot read.`,
      'Ask the user to save it with LF and no BOM.',
    );
  return defaultShell();
}
