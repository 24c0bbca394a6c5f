import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Checks } from '../checks.js';
import { PackageNames, placement, validator } from './arguments.js';

const spec = defineTool({
  ...validator,
  name: 'go_test',
  description: 'Run go test in the nearest module, and count and name the tests that fail.',
  listing: 'extended',
  input: z.strictObject({ packages: PackageNames.optional().describe('Default: ./...'), ...placement(1800) }),
});

@Tool(spec)
export class GoTest {
  constructor(private readonly checks: Checks) {}

  run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { cwd, packages, timeout_secs: timeoutSecs } = input;
    return this.checks.run(call, { action: 'test', adapter: 'go', cwd, packages, timeoutSecs });
  }
}
