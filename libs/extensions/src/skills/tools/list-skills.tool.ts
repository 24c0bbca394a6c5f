import {
  FollowUp,
  Skill,
  SkillProblem,
  caseless,
  continuation,
  firstThatFit,
  listSkills,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const PROBLEMS_BYTES = 3072;
const FRAME_BYTES = 1024;

const spec = defineTool({
  name: 'list_skills',
  aliases: ['skill_list'],
  description:
    "List the skills that a project can use: written procedures from its skills folders (.agents, .claude, .cursor, .github) and from the runner's owner. query filters by words. load_skill reads one.",
  category: 'extensions',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    query: z.string().max(200).optional(),
    offset: z.int().min(0).default(0),
    limit: clamped(1, 64).default(20),
  }),
  output: z.object({
    count: z.int(),
    skills: z.array(Skill),
    problems: z.array(SkillProblem).optional(),
    more_problems: z.int().optional(),
    suggested_call: FollowUp.optional(),
  }),
});

@Tool(spec)
export class ListSkills {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { query = '', offset, limit } = input;
    const { skills, problems } = await this.hub.call(call.project, listSkills, {}, call.signal);
    const words = caseless(query).split(/\s+/);
    const found = skills.filter(({ skill_id, description }) =>
      words.every((word) => caseless(`${skill_id} ${description}`).includes(word)),
    );
    const page = firstThatFit(found.slice(offset, offset + limit), call.maxResultBytes - PROBLEMS_BYTES - FRAME_BYTES);
    const next = offset + page.length;
    const faults = firstThatFit(problems, PROBLEMS_BYTES);
    return {
      count: found.length,
      skills: page,
      ...(offset === 0 && {
        problems: unlessEmpty(faults),
        more_problems: problems.length - faults.length || undefined,
      }),
      suggested_call:
        next < found.length ? continuation(spec.name, { ...call.selector, ...input, offset: next }) : undefined,
    };
  }
}
