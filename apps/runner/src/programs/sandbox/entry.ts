import type { Tools } from '../../config/confinement.js';

/** The loader and the C library act on these. The programs that lead into the sandbox start outside it. */
const LOADER_VARIABLE = /^(?:LD_|DYLD_|MALLOC_|(?:GCONV_PATH|LOCPATH|NLSPATH|GLIBC_TUNABLES)$)/;

type Environment = Record<string, string>;

/** The words that start a program in a view, in `cwd` and with no privilege. */
export function wordsToEnter({ setpriv }: Tools, entrance: string[], cwd: string): string[] {
  // Any other user loses its capabilities by starting a program.
  const asRoot = process.getuid?.() === 0 ? ['--bounding-set=-all', '--inh-caps=-all'] : [];
  return [...entrance, `--wd=${cwd}`, setpriv, '--no-new-privs', ...asRoot, '--'];
}

/** Puts `wrapper` in front of a command, and keeps from the wrapper the variables that would load code into it. */
export function wrapped(
  wrapper: string[],
  argv: string[],
  env: Environment,
  envProgram = '/usr/bin/env',
): { argv: string[]; env: Environment } {
  const entries = Object.entries(env);
  const held = entries.flatMap(([name, value]) => (LOADER_VARIABLE.test(name) ? `${name}=${value}` : []));
  // `env` would take a program whose name holds "=" for one more variable.
  const start = argv[0]?.includes('=') ? ['/bin/sh', '-c', 'exec "$0" "$@"'] : [];
  return {
    argv: [...wrapper, ...(held.length > 0 ? [envProgram, ...held, ...start] : []), ...argv],
    env: Object.fromEntries(entries.filter(([name]) => !LOADER_VARIABLE.test(name))),
  };
}
