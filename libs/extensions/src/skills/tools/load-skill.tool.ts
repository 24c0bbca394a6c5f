import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { MAX_SKILL_LINES, SkillName, SkillText, Skills } from '../skills.js';

const spec = defineTool({
  name: 'load_skill',
  aliases: ['skill_load'],
  description:
    "Read a skill's SKILL.md by its name or skill_id, with its revisions and the names of its other files. A skill advises; it grants nothing.",
  category: 'extensions',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({ name: SkillName }),
  output: SkillText,
  subject: ({ name }) => name,
});

@Tool(spec)
export class LoadSkill {
  constructor(private readonly skills: Skills) {}

  run({ name }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return this.skills.read(call, { skill: name }, { limit: MAX_SKILL_LINES });
  }
}
