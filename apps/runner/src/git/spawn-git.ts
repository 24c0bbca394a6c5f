import { DomainError } from '@farhand/protocol';

const MAX_OUTPUT_BYTES = 128 * 1024 * 1024;
const MAX_SILENCE_MS = 15 * 60_000;

export interface Invocation {
  dir: string;
  args: string[];
  env: Record<string, string | undefined>;
  config: Record<string, string>;
  input?: Buffer;
  /** More output than this is a `too_large` error. */
  maxBytes?: number;
  signal?: AbortSignal;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs one Git process through simple-git, keeping the exit code and the bytes that it would turn into text. */
export async function spawnGit(invocation: Invocation): Promise<GitResult> {
  const { dir, args, config, input = Buffer.alloc(0), maxBytes = MAX_OUTPUT_BYTES, signal } = invocation;
  const { simpleGit } = await import('simple-git');
  const env = { ...invocation.env, ...configVariables(config) };
  const command = `git ${args[0] ?? ''}`;
  const stop = new AbortController();
  const cancel = (): void => stop.abort(new DomainError('timeout', `${command} did not end in time.`, 'Retry.'));
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);

  let result: GitResult = { exitCode: -1, stdout: Buffer.alloc(0), stderr: '' };
  let bytes = 0;
  const count = (chunk: Buffer): void => {
    bytes += chunk.length;
    if (bytes <= maxBytes) return;
    stop.abort(new DomainError('too_large', `${command} printed more than ${maxBytes} bytes.`, 'Ask for less.'));
  };
  try {
    await simpleGit({
      baseDir: dir,
      abort: stop.signal,
      timeout: { block: MAX_SILENCE_MS },
      allowEnvironment: Object.keys(env),
      allowConfig: Object.keys(config),
      // By default it stops reading 50 ms after the exit, which cuts the output on a busy machine.
      completion: { onClose: true, onExit: false },
      input: () => input,
      errors: (_error, { exitCode, stdOut, stdErr }) => {
        // A process that a signal ended has no exit code.
        const code = Number.isInteger(exitCode) ? exitCode : 128;
        result = { exitCode: code, stdout: Buffer.concat(stdOut), stderr: Buffer.concat(stdErr).toString() };
        return undefined;
      },
    })
      .env(env)
      .outputHandler((_command, stdout, stderr) => {
        stdout.on('data', count);
        stderr.on('data', count);
        // It sleeps 50 ms after a command that printed nothing, which would double the cost of a fingerprint.
        queueMicrotask(() => stderr.emit('data', Buffer.alloc(0)));
      })
      .raw(args);
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
  stop.signal.throwIfAborted();
  if (result.exitCode >= 0) return result;
  throw new DomainError(
    'git_unavailable',
    'The runner could not start git.',
    "Ask the user to install Git 2.31 or later on the runner's PATH.",
  );
}

/** Unlike `-c`, these carry a key that holds `=`. */
function configVariables(config: Record<string, string>): Record<string, string> {
  const entries = Object.entries(config);
  const variables: Record<string, string> = { GIT_CONFIG_COUNT: String(entries.length) };
  for (const [at, [key, value]] of entries.entries()) {
    variables[`GIT_CONFIG_KEY_${at}`] = key;
    variables[`GIT_CONFIG_VALUE_${at}`] = value;
  }
  return variables;
}
