import {
  DomainError,
  FollowUp,
  type InputOf,
  Skill,
  type SkillChoice,
  TextRange,
  clip,
  continuation,
  firstThatFit,
  listSkills,
  readSkill,
  recovery,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type ContextProvider, ContextSource, type ProjectCall, type ToolCall, requireScopes } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';

export const MAX_SKILL_LINES = 400;
/** Left for the revisions, file names and continuation around a text. */
const FRAME_BYTES = 4096;
const BRIEF_DESCRIPTION = 200;
const CONTEXT_BYTES = 8 * 1024;

export const SkillName = z.string().trim().min(1).max(200);
export const SkillRevision = z.string().regex(/^[0-9a-f]{64}$/, 'give it as load_skill did');

export const SkillsView = z.object({
  skills: z.array(Skill.pick({ skill_id: true, description: true })).optional(),
  more_skills: z.int().optional(),
  faulty_skills: z.int().optional(),
});

export const SkillText = z.object({
  ...Skill.omit({ description: true }).shape,
  ...TextRange.pick({ start_line: true, end_line: true, total_lines: true, has_more: true, line_cut: true }).shape,
  undecodable_bytes: TextRange.shape.undecodable_bytes,
  files: z.array(z.string()).optional(),
  text: z.string(),
  suggested_call: FollowUp.optional(),
});

/** Reads skills through a project's runner. Their catalogue is also the context `skills.catalog`. */
@Injectable()
@ContextSource('skills.catalog')
export class Skills implements ContextProvider {
  constructor(private readonly hub: RunnerHub) {}

  async provide(call: ToolCall, maxBytes: number): Promise<unknown> {
    const { principal, project } = call;
    requireScopes(principal, ['project:read']);
    if (!project) return { unavailable: 'This call names no project.' };
    const view = await this.catalogue({ ...call, project }, Math.min(maxBytes, CONTEXT_BYTES));
    return { ...view, skills: view.skills ?? [] };
  }

  async catalogue({ project, signal }: ProjectCall, maxBytes: number): Promise<z.infer<typeof SkillsView>> {
    const { skills, problems } = await this.hub.call(project, listSkills, {}, signal);
    const shown = firstThatFit(
      skills.map(({ skill_id, description }) => ({ skill_id, description: clip(description, BRIEF_DESCRIPTION) })),
      maxBytes,
    );
    return {
      skills: unlessEmpty(shown),
      more_skills: skills.length - shown.length || undefined,
      faulty_skills: problems.length || undefined,
    };
  }

  async read(
    call: ProjectCall,
    choice: SkillChoice,
    item: InputOf<typeof readSkill>['item'],
  ): Promise<z.input<typeof SkillText>> {
    const request = { ...choice, item, maxBytes: call.maxResultBytes - FRAME_BYTES };
    const { skill, range, rest, files } = await this.hub
      .call(call.project, readSkill, request, call.signal)
      .catch(suggestingReload(call, choice.skill));
    const next = rest ?? {
      path: item.path,
      start_line: range.end_line + 1,
      expected_read_revision: range.read_revision,
    };
    return {
      ...skill,
      ...range,
      files: unlessEmpty(files),
      suggested_call:
        range.has_more &&
        continuation('read_skill_file', {
          ...call.selector,
          skill_id: skill.skill_id,
          ...next,
          limit: item.limit,
          expected_definition_revision: skill.definition_revision,
          expected_package_revision: skill.package_revision,
        }),
    };
  }
}

/** For `.catch()`: a broken fence comes with the call that shows what changed. */
export function suggestingReload({ selector }: ProjectCall, name: string): (error: unknown) => never {
  return (error) => {
    if (error instanceof DomainError && error.kind === 'stale_skill_revision')
      error.details.suggested_call = recovery('load_skill', { ...selector, name });
    throw error;
  };
}
