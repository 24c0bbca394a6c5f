import type { Command } from '@farhand/protocol';
import { findProgram } from '../programs/find-program.js';

const PIPE = /(?<!\|)\|(?!\|)/;
/** A reader that stops early, as `head` does, ends the writer with SIGPIPE. That is no failure, unless it cut the rest short. */
const FORGIVE_SIGPIPE = `trap '[ $? != 141 ] || exit 0' EXIT; `;
const GOES_ON_AFTER_PIPE = /(?<!\|)\|(?!\|)[^]*&&|\bset -\w*e/;

/** Makes a pipeline fail when any part of it does, so that `tests | tail` cannot pass for the tests. */
export async function withFailingPipes(command: Command): Promise<Command> {
  const text = 'shell' in command ? command.shell : 'script' in command ? command.script : '';
  // Debian's sh has no pipefail.
  if (!PIPE.test(text) || !(await findProgram('bash'))) return command;
  const strict = `set -o pipefail; ${GOES_ON_AFTER_PIPE.test(text) ? '' : FORGIVE_SIGPIPE}${text.replace(/^\ufeff/, '')}`;
  if ('shell' in command) return { ...command, shell: strict, program: command.program && 'bash' };
  if ('script' in command && ['sh', 'bash'].includes(command.language))
    return { ...command, script: strict, language: 'bash' };
  return command;
}
