import { MAX_JOB_SECS } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { FreeFormCommands } from '../free-form-commands.js';
import { Cwd, Purpose, RUN_TOOL, Shell, ShellLine, Tty, timeoutUpTo } from './run-arguments.js';

const spec = defineTool({
  ...RUN_TOOL,
  name: 'run_job',
  description:
    'Start a shell command in the background, such as a server or a long build, and return its job_id at once. The timeout is an hour by default. tty gives it a terminal.',
  listing: 'extended',
  input: z.strictObject({
    command: ShellLine,
    cwd: Cwd,
    timeout_secs: timeoutUpTo(MAX_JOB_SECS),
    purpose: Purpose,
    tty: Tty,
    shell: Shell,
  }),
  command: ({ command }) => ({ shell: command }),
  subject: ({ command }) => command,
});

@Tool(spec)
export class RunJob {
  constructor(private readonly commands: FreeFormCommands) {}

  run({ command, shell, ...options }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return this.commands.launch(spec.name, { shell: command, program: shell }, options, call);
  }
}
