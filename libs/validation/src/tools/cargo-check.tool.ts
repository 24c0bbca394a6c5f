import { unlessEmpty } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Checks } from '../checks.js';
import { CargoBuild, PackageNames, cargoOptions, placement, validator } from './arguments.js';

const spec = defineTool({
  ...validator,
  name: 'cargo_check',
  description: 'Run cargo check, on all targets unless all_targets is false, and list its errors and warnings.',
  listing: 'extended',
  input: z.strictObject({ ...CargoBuild.shape, packages: PackageNames.optional(), ...placement(600) }),
});

@Tool(spec)
export class CargoCheck {
  constructor(private readonly checks: Checks) {}

  run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const packages = [input.package ?? [], input.packages ?? []].flat();
    return this.checks.run(call, {
      action: 'check',
      adapter: 'rust',
      cwd: input.cwd,
      packages: unlessEmpty(packages),
      cargo: cargoOptions(input),
      timeoutSecs: input.timeout_secs,
    });
  }
}
