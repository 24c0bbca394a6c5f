import { PlainText } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Checks } from '../checks.js';
import { CargoBuild, MinTests, cargoOptions, placement, validator } from './arguments.js';

const spec = defineTool({
  ...validator,
  name: 'cargo_test',
  description: 'Run cargo test, and count and name the tests that fail.',
  listing: 'extended',
  input: z.strictObject({
    ...CargoBuild.shape,
    filter: PlainText.optional().describe('Part of a test name.'),
    lib: z.boolean().optional(),
    no_run: z.boolean().optional(),
    require_tests: z.boolean().optional(),
    min_tests: MinTests.optional(),
    ...placement(1800),
  }),
});

@Tool(spec)
export class CargoTest {
  constructor(private readonly checks: Checks) {}

  run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return this.checks.run(call, {
      // Tests that are only compiled are evidence of compiling, and no more.
      action: input.no_run ? 'check' : 'test',
      adapter: 'rust',
      cwd: input.cwd,
      packages: input.package ? [input.package] : undefined,
      filter: input.filter,
      requireTests: input.require_tests,
      minTests: input.min_tests,
      cargo: { ...cargoOptions(input), lib: input.lib, noRun: input.no_run },
      timeoutSecs: input.timeout_secs,
    });
  }
}
