import { jsonBytes } from '@farhand/protocol';
import { type Input, type Output, type SessionCall, Tool, clamped, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { ValidationSummary } from '../summary.js';
import { ValidationEvidence } from '../validation-evidence.js';

const spec = defineTool({
  name: 'validation_summary',
  aliases: ['read_validation_summary'],
  description:
    "List a session's checks, newest first, and which failures are unresolved. Runs nothing. finish_coding_task says whether they hold for the current source.",
  category: 'validation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'session',
  input: z.strictObject({ limit: clamped(1, 100).default(20) }),
  output: z.object({ validation: ValidationSummary }),
});

@Tool(spec)
export class ReadValidationSummary {
  constructor(private readonly evidence: ValidationEvidence) {}

  async run({ limit }: Input<typeof spec>, call: SessionCall): Promise<Output<typeof spec>> {
    const validation = await this.evidence.summary(call.session.id, limit);
    while (jsonBytes({ validation }) > call.maxResultBytes && validation.events.pop()) {
      validation.events_omitted = (validation.events_omitted ?? 0) + 1;
    }
    return { validation };
  }
}
