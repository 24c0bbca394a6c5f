import {
  type Input,
  type Output,
  type ProjectCall,
  ProjectPath,
  Tool,
  clamped,
  defineTool,
  rare,
} from '@farhand/tooling';
import { z } from 'zod';
import { MAX_SKILL_LINES, SkillName, SkillRevision, SkillText, Skills } from '../skills.js';

const spec = defineTool({
  name: 'read_skill_file',
  aliases: ['skill_read_file'],
  description: 'Read lines of a text file in a skill. With an expected revision, it fails if the skill has changed.',
  category: 'extensions',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({
    skill_id: SkillName,
    path: ProjectPath.default('SKILL.md'),
    start_line: z.int().min(1).optional(),
    limit: clamped(1, MAX_SKILL_LINES).default(200),
    expected_definition_revision: SkillRevision.optional(),
    expected_package_revision: SkillRevision.optional(),
    line_offset: rare(z.int().min(0).optional().describe('Set by a continuation inside a long line.')),
    expected_read_revision: rare(z.string().max(64).optional().describe('Set by a continuation.')),
  }),
  output: SkillText.omit({ name: true, files: true }),
  subject: ({ skill_id, path }) => `${skill_id} ${path}`,
});

@Tool(spec)
export class ReadSkillFile {
  constructor(private readonly skills: Skills) {}

  run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const {
      skill_id: skill,
      expected_definition_revision: definitionRevision,
      expected_package_revision: packageRevision,
      ...item
    } = input;
    return this.skills.read(call, { skill, definitionRevision, packageRevision }, item);
  }
}
