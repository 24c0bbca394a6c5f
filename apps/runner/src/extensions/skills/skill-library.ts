import {
  DomainError,
  type InputOf,
  type OutputOf,
  type Skill,
  type SkillChoice,
  type SkillProblem,
  clip,
  listSkills,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import { readdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { RunnerConfig } from '../../config/runner-config.js';
import { Handles, type ProjectRequest } from '../../connection/handles.js';
import { fileError, ifMissing } from '../../files/file-errors.js';
import type { Masks } from '../../masking/masks.js';
import { ProjectMasks } from '../../programs/masks/project-masks.js';
import { Project } from '../../projects/project.js';
import { SecretsPolicy } from '../../projects/secrets-policy.js';
import { definitionFileIn, readDefinition, sameName } from './definition.js';
import { PACKAGE_REVISION } from './skill-store.js';

/** Where a name is in several of these, the first counts. */
const PROJECT_SKILLS = ['.agents/skills', '.claude/skills', '.cursor/skills', '.github/skills'];
const MAX_FOLDERS = 256;

export interface FoundSkill {
  skill: Skill;
  /** The skill's folder, behind the same boundary as a project's: no way out by `..` or a link, and no secrets. */
  folder: Project;
  definitionFile: string;
}

/** A folder of skills. */
interface Shelf {
  trust: Skill['trust'];
  /** What a caller is told, who need not learn the machine's paths. */
  label: string;
  realPathOf(entry: string): Promise<string>;
}

type Finding = FoundSkill | SkillProblem;

/** The skills that a project can use. They are read from disk at each call, so a change needs no restart. */
@Injectable()
export class SkillLibrary {
  constructor(
    private readonly config: RunnerConfig,
    private readonly masks: ProjectMasks,
  ) {}

  @Handles(listSkills)
  async list(_: InputOf<typeof listSkills>, { project }: ProjectRequest): Promise<OutputOf<typeof listSkills>> {
    const { found, problems } = await this.survey(project);
    return { skills: found.map(({ skill }) => skill), problems };
  }

  /** A name that two sources use chooses neither, so that a project cannot pass its skill off as the owner's. */
  async choose(project: Project, choice: SkillChoice): Promise<FoundSkill> {
    const { found } = await this.survey(project);
    const byId = found.filter(({ skill }) => sameName(skill.skill_id, choice.skill));
    const named = byId.length > 0 ? byId : found.filter(({ skill }) => sameName(skill.name, choice.skill));
    const [chosen] = named;
    const shown = JSON.stringify(clip(choice.skill, 120));
    if (!chosen)
      throw new DomainError('unknown_skill', `There is no skill ${shown}.`, 'list_skills names them, and any faults.');
    if (named.length > 1) {
      throw new DomainError('ambiguous_skill', `Several skills are called ${shown}.`, 'Give one of these ids.', {
        details: { candidates: named.map(({ skill }) => skill.skill_id) },
      });
    }
    checkFences(chosen.skill, choice);
    return chosen;
  }

  private async survey(project: Project): Promise<{ found: FoundSkill[]; problems: SkillProblem[] }> {
    const findings = (await Promise.all(this.shelves(project).map((shelf) => this.read(shelf, project)))).flat();
    const found = findings.filter((finding) => 'skill' in finding);
    const problems = findings.filter((finding) => 'problem' in finding);
    const kept: FoundSkill[] = [];
    for (const one of found) {
      const { skill, folder } = one;
      const earlier = kept.find((other) => sameName(other.skill.skill_id, skill.skill_id));
      if (!earlier) kept.push(one);
      // A project often keeps a copy of one skill for each tool, which is no fault.
      else if (skill.trust !== 'project' || dirname(earlier.folder.entry.path) === dirname(folder.entry.path))
        problems.push({ folder: folder.entry.path, problem: `An earlier skill is called ${skill.name} too.` });
    }
    return { found: kept, problems };
  }

  /** The owner's come first, so that a project with many skills cannot push them out of the catalogue. */
  private shelves(project: Project): Shelf[] {
    const { skillsDir, extensions } = this.config;
    const outside = (trust: Shelf['trust'], label: string, root: string): Shelf => ({
      trust,
      label,
      realPathOf: (entry) => realpath(join(root, entry)),
    });
    return [
      outside('installed', 'installed', skillsDir),
      ...extensions.skills.roots.map((root, at) => outside('configured', `skills.roots[${at}]`, root)),
      ...PROJECT_SKILLS.map((label): Shelf => ({
        trust: 'project',
        label,
        realPathOf: async (entry) => (await project.resolve(`${label}/${entry}`)).real,
      })),
    ];
  }

  private async read(shelf: Shelf, project: Project): Promise<Finding[]> {
    const { trust, label } = shelf;
    const problem = (folder: string, error: unknown): SkillProblem => {
      const { kind, message, explanation } = fileError(error, 'It');
      return { folder, problem: kind === 'invalid_skill' ? explanation : message };
    };
    let names: string[];
    try {
      const listing = shelf.realPathOf('.').then((real) => readdir(real));
      names = (await (trust === 'configured' ? listing : listing.catch(ifMissing))) ?? [];
    } catch (error) {
      return [problem(label, error)];
    }
    names = names.filter((name) => (trust === 'installed' ? PACKAGE_REVISION.test(name) : !name.startsWith('.')));
    if (names.length === 0) return [];
    const masks = await this.masks.inFiles(project);
    const findings: (Finding | undefined)[] = [];
    for (const name of names.sort().slice(0, MAX_FOLDERS))
      findings.push(
        await this.open(shelf, name, project, masks).catch((error: unknown) => problem(`${label}/${name}`, error)),
      );
    if (names.length > MAX_FOLDERS)
      findings.push({ folder: label, problem: `Only its first ${MAX_FOLDERS} entries are read.` });
    return findings.filter((finding) => finding !== undefined);
  }

  private async open(shelf: Shelf, entry: string, project: Project, masks: Masks): Promise<FoundSkill | undefined> {
    const root = await shelf.realPathOf(entry);
    const definitionFile = await definitionFileIn(root);
    if (!definitionFile) return undefined;
    const secrets = new SecretsPolicy(root, this.config.settings.secrets, this.config.privatePaths);
    const readOnly = { id: project.id, path: `${shelf.label}/${entry}`, allow_patch: false };
    const folder = new Project(readOnly, root, project.stateDir, secrets, () => new Mutex());
    const { trust } = shelf;
    const { name, description, revision } = await readDefinition((await resolveIn(folder, definitionFile)).real, {
      folderName: trust === 'installed' ? undefined : entry,
      masks,
    });
    const skill = { skill_id: `${trust}:${name}`, name, description, trust, definition_revision: revision };
    return { skill: { ...skill, package_revision: trust === 'installed' ? entry : undefined }, folder, definitionFile };
  }
}

/** As `Project.resolve`, with refusals that speak of a skill. */
export async function resolveIn(folder: Project, path: string): Promise<{ real: string; realPath: string }> {
  const shown = JSON.stringify(clip(path, 200));
  const next = 'load_skill lists its files.';
  const resolved = await folder.resolve(path).catch((error: unknown) => {
    if (!(error instanceof DomainError) || error.kind !== 'invalid_path') throw error;
    throw new DomainError('invalid_path', `${shown} does not stay inside the skill's folder.`, next);
  });
  if (!resolved.exists) throw new DomainError('not_found', `The skill has no file ${shown}.`, next);
  return resolved;
}

function checkFences(skill: Skill, { definitionRevision, packageRevision }: SkillChoice): void {
  if (packageRevision !== undefined && skill.trust !== 'installed')
    throw new DomainError('invalid_arguments', 'Only an installed skill has a package revision.', 'Leave it out.');
  const holds = (expected?: string, actual?: string): boolean => expected === undefined || expected === actual;
  if (holds(definitionRevision, skill.definition_revision) && holds(packageRevision, skill.package_revision)) return;
  // The current revisions are not told, so that nobody can retry without seeing what changed.
  throw new DomainError('stale_skill_revision', `${skill.skill_id} is no longer as it was loaded.`, 'Load it again.');
}
