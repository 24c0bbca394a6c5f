import { MAX_JOB_SECS, describeCommand } from '@farhand/protocol';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { FreeFormCommands } from '../free-form-commands.js';
import { Args, Cwd, Purpose, RUN_TOOL, Stdin, Tty, commandText, timeoutUpTo } from './run-arguments.js';

const spec = defineTool({
  ...RUN_TOOL,
  name: 'run_process',
  description:
    'Run a program with literal arguments and no shell. interactive=true returns a job at once and keeps its stdin open for write_job_input. tty=true gives it a terminal in place of pipes, and shows the screen as text.',
  listing: 'extended',
  input: z
    .strictObject({
      executable: commandText(1024).min(1),
      args: Args,
      stdin: Stdin,
      interactive: z.boolean().optional(),
      tty: Tty,
      cwd: Cwd,
      timeout_secs: timeoutUpTo(MAX_JOB_SECS),
      purpose: Purpose,
    })
    .refine(({ stdin, interactive, tty }) => stdin === undefined || !(interactive === true || tty === true), {
      path: ['stdin'],
      error: 'an interactive job, or one with tty, takes its input from write_job_input',
    }),
  command: ({ executable, args = [] }) => ({ argv: [executable, ...args] }),
  subject: ({ executable, args = [] }) => describeCommand({ argv: [executable, ...args] }),
});

@Tool(spec)
export class RunProcess {
  constructor(private readonly commands: FreeFormCommands) {}

  async run(
    { executable, args = [], ...options }: Input<typeof spec>,
    call: ProjectCall,
  ): Promise<Output<typeof spec>> {
    const command = { argv: [executable, ...args] };
    if (!options.interactive) return this.commands.run(spec.name, command, options, call);
    // It is probably waiting for input, so a continuation that waits for its end would mislead.
    const { continuation, ...job } = await this.commands.launch(spec.name, command, options, call);
    return { ...job, interactive: true, note: 'Use write_job_input.' };
  }
}
