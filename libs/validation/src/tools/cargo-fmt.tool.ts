import { DomainError } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Checks } from '../checks.js';
import { placement, validator } from './arguments.js';

const spec = defineTool({
  ...validator,
  name: 'cargo_fmt',
  description: 'Format Rust source with cargo fmt. With check, only list what it would change.',
  listing: 'extended',
  input: z.strictObject({ check: z.boolean().default(false), ...placement(120) }),
});

@Tool(spec)
export class CargoFmt {
  constructor(private readonly checks: Checks) {}

  run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { check, cwd, timeout_secs: timeoutSecs } = input;
    if (!check && (call.session?.denyWrite || call.evidenceSession?.denyWrite)) {
      throw new DomainError('session_guard_denied', 'This session may not change files.', 'Pass check: true.');
    }
    return this.checks.run(call, {
      action: 'format_check',
      adapter: 'rust',
      cwd,
      cargo: { reformat: !check },
      timeoutSecs,
    });
  }
}
