import {
  DomainError,
  type EditOutcome,
  type InputOf,
  type PatchOutcome,
  type SourceProblem,
  applyPatch,
  checkPatch,
  editFiles,
  unlessEmpty,
} from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { MASK } from '../masking/sighting.js';
import { ProjectMasks } from '../programs/masks/project-masks.js';
import type { Project } from '../projects/project.js';
import { Committer } from './committer.js';
import { stepsOf } from './draft-steps.js';
import { Draft, type DraftChange } from './draft.js';
import { folderRuleWarnings } from './folder-rules.js';
import { MaskGuard } from './masks/mask-guard.js';
import { maskRefusal } from './masks/masked-refusal.js';
import { planPatch } from './patches/plan-patch.js';
import { planChanges } from './plan-changes.js';
import { shrinkageWarnings } from './shrinkage.js';
import { MAX_NEW_ERRORS, SyntaxCheck } from './syntax-check.js';
import { layOut } from './transaction/layout.js';

type Plan<Result> = (draft: Draft) => Promise<Result>;
type Planned = Pick<EditOutcome, 'files'>;
type Outcome<Result> = Result & Omit<EditOutcome, 'files'>;

/** Plans a change in full, then commits it together with its session's undo record. */
@Injectable()
export class Editor {
  /** Set by whoever can judge changes that have landed. It never rejects. */
  findNewErrors?: (project: Project, changes: DraftChange[]) => Promise<SourceProblem[]>;

  constructor(
    private readonly committer: Committer,
    private readonly guard: MaskGuard,
    private readonly masks: ProjectMasks,
    private readonly syntax: SyntaxCheck,
  ) {}

  @Handles(editFiles)
  edit({ changes, dryRun, sessionId }: InputOf<typeof editFiles>, { project }: ProjectRequest): Promise<EditOutcome> {
    const plan = this.withMaskedRefusals(changes, async (draft) => ({ files: await planChanges(draft, changes) }));
    return dryRun ? this.rehearse(project, plan) : this.commit(project, sessionId, plan);
  }

  @Handles(applyPatch)
  patch(
    { patch, matching, sessionId }: InputOf<typeof applyPatch>,
    { project }: ProjectRequest,
  ): Promise<PatchOutcome> {
    return this.commit(
      project,
      sessionId,
      this.withMaskedRefusals(patch, (draft) => planPatch(draft, patch, matching)),
    );
  }

  @Handles(checkPatch)
  check({ patch, matching }: InputOf<typeof checkPatch>, { project }: ProjectRequest): Promise<PatchOutcome> {
    return this.rehearse(
      project,
      this.withMaskedRefusals(patch, (draft) => planPatch(draft, patch, matching)),
    );
  }

  async commit<Result extends Planned>(
    project: Project,
    sessionId: string | undefined,
    plan: Plan<Result>,
  ): Promise<Outcome<Result>> {
    const draft = new Draft(project);
    const { planned, changes, checking } = await project.write(async () => {
      const result = await plan(draft);
      await this.guard.checkDraft(draft);
      const [steps, changes] = [await stepsOf(draft), draft.changes()];
      // Its thread parses while this one waits for the disk.
      const checking = this.syntax.check(project, changes);
      await this.committer.commit(project, sessionId, { steps, changes });
      return { planned: { ...result, warnings: await warningsOf(draft, result.files) }, changes, checking };
    });
    const [syntax, fromServers = []] = await Promise.all([checking, this.findNewErrors?.(project, changes)]);
    // A server's account of a file has its syntax errors too.
    const unreported = syntax.errors.filter(({ path }) => !fromServers.some((error) => error.path === path));
    return {
      ...planned,
      warnings: [...planned.warnings, ...syntax.warnings],
      newErrors: unlessEmpty([...unreported, ...fromServers].slice(0, MAX_NEW_ERRORS)),
    };
  }

  async rehearse<Result extends Planned>(project: Project, plan: Plan<Result>): Promise<Outcome<Result>> {
    const draft = new Draft(project);
    const result = await plan(draft);
    await this.guard.checkDraft(draft);
    await layOut(project, await stepsOf(draft));
    const files = result.files.map(({ read_revision, ...file }) => file);
    const syntax = await this.syntax.check(project, draft.changes());
    const warnings = [...(await warningsOf(draft, files)), ...syntax.warnings];
    return { ...result, files, warnings, newErrors: unlessEmpty(syntax.errors) };
  }

  private withMaskedRefusals<Result>(request: unknown, plan: Plan<Result>): Plan<Result> {
    return (draft) =>
      plan(draft).catch(async (error: unknown) => {
        if (!(error instanceof DomainError) || !['match_not_found', 'context_mismatch'].includes(error.kind))
          throw error;
        const slot = await draft.file(String(error.details.path)).catch(() => undefined);
        const bytes = (slot?.entry ?? slot?.original.entry)?.bytes;
        if (!bytes) throw error;
        const soughtMask = JSON.stringify(request).includes(MASK);
        const masks = await (soughtMask ? this.masks.inOutput(draft.project) : this.masks.inFiles(draft.project));
        throw maskRefusal(error, bytes, masks, soughtMask);
      });
  }
}

async function warningsOf(draft: Draft, files: Planned['files']): Promise<string[]> {
  return [
    ...draft.warnings,
    ...shrinkageWarnings(draft.changes()),
    ...(await folderRuleWarnings(draft.project, files)),
  ];
}
