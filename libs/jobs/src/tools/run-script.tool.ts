import { MAX_JOB_SECS, ScriptLanguage, describeCommand } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, boundedText, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { FreeFormCommands } from '../free-form-commands.js';
import { Args, Cwd, Purpose, RUN_TOOL, Stdin, timeoutUpTo } from './run-arguments.js';

const spec = defineTool({
  ...RUN_TOOL,
  name: 'run_script',
  description: 'Run a script in the project from a temporary file, with no shell quoting. Otherwise like run_shell.',
  listing: 'default',
  input: z.strictObject({
    language: ScriptLanguage,
    script: boundedText(512 * 1024).min(1),
    cwd: Cwd,
    timeout_secs: timeoutUpTo(MAX_JOB_SECS),
    purpose: rare(Purpose),
    args: rare(Args),
    stdin: rare(Stdin),
  }),
  command: ({ language, script, args = [] }) => ({ language, script, args }),
  subject: ({ language, script }) => describeCommand({ language, script, args: [] }),
});

@Tool(spec)
export class RunScript {
  constructor(private readonly commands: FreeFormCommands) {}

  run(
    { language, script, args = [], ...options }: Input<typeof spec>,
    call: ProjectCall,
  ): Promise<Output<typeof spec>> {
    return this.commands.run(spec.name, { language, script, args }, options, call);
  }
}
