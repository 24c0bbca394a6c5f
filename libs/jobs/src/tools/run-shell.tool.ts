import { type Input, type Output, type ProjectCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { FreeFormCommands } from '../free-form-commands.js';
import { Cwd, Purpose, RUN_TOOL, Shell, ShellLine, Tty, timeoutUpTo } from './run-arguments.js';

const spec = defineTool({
  ...RUN_TOOL,
  name: 'run_shell',
  description:
    'Run a bash command, stdin closed, timeout 60 s by default. A slow one returns pending and goes on as a job. purpose=validation records it as a check. tty gives it a terminal, for prompts.',
  listing: 'default',
  input: z.strictObject({
    command: ShellLine,
    cwd: Cwd,
    timeout_secs: timeoutUpTo(3600),
    purpose: Purpose,
    tty: Tty,
    shell: Shell,
    login: rare(z.boolean().optional()),
  }),
  command: ({ command }) => ({ shell: command }),
  subject: ({ command }) => command,
});

@Tool(spec)
export class RunShell {
  constructor(private readonly commands: FreeFormCommands) {}

  run({ command, shell, login, ...options }: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    return this.commands.run(spec.name, { shell: command, program: shell, login }, options, call);
  }
}
