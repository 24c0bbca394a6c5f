import { Job } from './job.entity.js';

/** How programs say that they found no terminal. */
const WANTS_TERMINAL =
  /\bnot (?:a|an interactive|(?:running |run )?(?:in|on|from|to|attached to|connected to) an?) (?:interactive )?(?:tty|terminal)\b|\b(?:requires?|needs?|must be(?: run)?(?: in| from)?) an? (?:interactive )?(?:tty|terminal)\b|\b(?:tty|terminal) is required|\bno tty\b|\/dev\/tty'?: no such device|inappropriate ioctl for device|raw mode is not supported|setRawMode is not a function|error opening terminal/i;
const TOOLS_WITH_TTY = ['run_shell', 'run_process', 'run_job'];

export const IN_TERMINAL = 'Answer with write_job_input {job_id, input_id, data}; \\n is Enter.';

interface Advice {
  listening?: number[];
  hint?: string;
}

/** Names what a model would not know to ask for: a terminal for a command that wants one, the browser for a server. */
export function adviceFor(
  { tool, status }: Pick<Job, 'tool' | 'status'>,
  output: string,
  ports: number[] = [],
): Advice {
  const [port] = ports;
  if (port !== undefined && status === 'running') {
    const open = JSON.stringify({ action: 'navigate', url: `http://localhost:${port}` });
    return { listening: ports, hint: `To see a page: control_browser ${open}, then observe_browser.` };
  }
  const wantsTerminal = status === 'failed' && TOOLS_WITH_TTY.includes(tool) && WANTS_TERMINAL.test(output);
  return wantsTerminal ? { hint: 'It wants a terminal: run it with tty=true.' } : {};
}
