import { Action, AdapterName, CheckName, DomainError, JobId, PlainText } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, ProjectPath, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { Checks } from '../checks.js';
import { MinTests, PackageNames, Timeout, validator } from './arguments.js';

const spec = defineTool({
  ...validator,
  name: 'project_validate',
  description:
    'With no action, run all the tests and checks that finishing needs. With one, run it in the nearest package. job_id alone awaits a pending one.',
  listing: 'default',
  input: z.strictObject({
    action: Action.optional(),
    cwd: ProjectPath.optional(),
    test: z
      .strictObject({
        filter: PlainText.optional().describe('Part of a test name'),
        files: z.array(ProjectPath).min(1).max(32).optional(),
        require_tests: rare(z.boolean().optional().describe('Whether a run of no tests fails. Default: true.')),
        min_tests: rare(MinTests.optional()),
      })
      .optional(),
    job_id: JobId.optional(),
    check: CheckName.optional().describe('From .farhand/checks.toml'),
    scope: z.strictObject({ packages: PackageNames.optional(), all_packages: z.boolean().optional() }).optional(),
    adapter: rare(z.enum(['auto', ...AdapterName.options]).optional()),
    dependency_policy: rare(z.strictObject({ mode: z.literal('locked') }).optional()),
    timeout_secs: rare(Timeout.optional().describe('Default: 1800.')),
  }),
  subject: ({ action, check, cwd, job_id }) => [job_id ?? check ?? action, cwd].filter(Boolean).join(' '),
});

@Tool(spec)
export class ProjectValidate {
  constructor(private readonly checks: Checks) {}

  run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { check, adapter, scope = {}, test = {} } = input;
    if (input.job_id) return this.checks.resume(call, input.job_id);
    const isNarrowed = [
      input.cwd === '.' ? undefined : input.cwd,
      input.test,
      input.scope,
      adapter === 'auto' ? undefined : adapter,
    ].some(Boolean);
    const action = check ?? input.action ?? (isNarrowed ? 'test' : undefined);
    if (!action) return this.checks.runNeeded(call, input.timeout_secs);
    if (input.test && !check && action !== 'test')
      throw invalid(`test does not go with action ${action}.`, 'Leave it out.');
    if ([scope.packages, scope.all_packages, test.files].filter(Boolean).length > 1) {
      throw invalid('scope.packages, scope.all_packages and test.files each choose the packages.', 'Give one of them.');
    }
    return this.checks.run(call, {
      action,
      adapter: adapter === 'auto' ? undefined : adapter,
      cwd: input.cwd,
      packages: scope.packages,
      allPackages: scope.all_packages,
      filter: test.filter,
      files: test.files,
      requireTests: test.require_tests,
      minTests: test.min_tests,
      locked: input.dependency_policy !== undefined,
      timeoutSecs: input.timeout_secs,
    });
  }
}

function invalid(cause: string, next: string): DomainError {
  return new DomainError('invalid_arguments', cause, next);
}
