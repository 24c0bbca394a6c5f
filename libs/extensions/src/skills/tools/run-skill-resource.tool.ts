import { Args, CommandResults, Cwd, Jobs, RUN_TOOL } from '@farhand/jobs';
import { runSkillScript } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { SkillName, SkillRevision, suggestingReload } from '../skills.js';

const spec = defineTool({
  ...RUN_TOOL,
  name: 'run_skill_resource',
  description:
    "Run a skill's scripts/*.py or *.sh in the project, like run_process, given the revisions from load_skill. A project's own skills never run.",
  category: 'extensions',
  listing: 'extended',
  scopes: ['project:read', 'job:run'],
  input: z.strictObject({
    skill_id: SkillName,
    path: ProjectPath,
    expected_definition_revision: SkillRevision,
    expected_package_revision: SkillRevision.optional().describe('For an installed skill, and no other'),
    args: Args,
    cwd: Cwd,
    timeout_secs: clamped(1, 3600).default(60),
  }),
  subject: ({ skill_id, path }) => `${skill_id} ${path}`,
});

@Tool(spec)
export class RunSkillResource {
  constructor(
    private readonly jobs: Jobs,
    private readonly results: CommandResults,
    private readonly hub: RunnerHub,
  ) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { skill_id: skill, path, args = [], cwd, timeout_secs: timeoutSecs } = input;
    const fences = {
      definitionRevision: input.expected_definition_revision,
      packageRevision: input.expected_package_revision,
    };
    const command = [skill, path, ...args];
    const description = { tool: spec.name, summary: command.join(' '), command: [command, cwd ?? '.'] };
    const job = await this.jobs.start(call, description, (jobId, owner) =>
      this.hub
        .call(
          call.project,
          runSkillScript,
          { jobId, owner, skill, path, args, cwd, timeoutSecs, ...fences },
          call.signal,
        )
        .catch(suggestingReload(call, skill)),
    );
    return this.results.of(await this.jobs.settle(job, call), call);
  }
}
