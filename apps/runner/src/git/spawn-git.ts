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
  /** Sees standard output as it comes, even if the command is then stopped. */
  onOutput?: (chunk: Buffer) => void;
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
  const env = { ...invocation.env, ...configVariables(Object.entries(config)) };
  const command = `git ${args[0] ?? ''}`;
  const stop = new AbortController();
  const cancel = (): void => stop.abort(new DomainError('timeout', `${command} did not end in time.`, 'Retry.'));
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel);

  let exitCode = -1;
  let outputs: Promise<Buffer>[] = [];
  let bytes = 0;
  const collect = (stream: NodeJS.ReadableStream): Promise<Buffer> => {
    const chunks: Buffer[] = [];
    stream.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= maxBytes) chunks.push(chunk);
      else stop.abort(new DomainError('too_large', `${command} printed more than ${maxBytes} bytes.`, 'Ask for less.'));
    });
    return new Promise((resolve) => stream.once('close', () => resolve(Buffer.concat(chunks))));
  };
  try {
    await simpleGit({
      baseDir: dir,
      abort: stop.signal,
      timeout: { block: MAX_SILENCE_MS },
      allowEnvironment: Object.keys(env),
      allowConfig: Object.keys(config),
      // We wait for the output ourselves. Its default cuts that on a busy machine, and `false` leaks at every call.
      completion: { onClose: true, onExit: true },
      input: () => input,
      errors: (_error, result) => {
        // A process that a signal ended has no exit code.
        exitCode = Number.isInteger(result.exitCode) ? result.exitCode : 128;
        return undefined;
      },
    })
      .env(env)
      .outputHandler((_command, stdout, stderr) => {
        outputs = [stdout, stderr].map(collect);
        if (invocation.onOutput) stdout.on('data', invocation.onOutput);
        // It sleeps 50 ms after a command that printed nothing, which would double the cost of a fingerprint.
        queueMicrotask(() => stderr.emit('data', Buffer.alloc(0)));
      })
      .raw(args);
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
  const [stdout, stderr] = await Promise.all(outputs);
  stop.signal.throwIfAborted();
  if (exitCode >= 0 && stdout && stderr) return { exitCode, stdout, stderr: stderr.toString() };
  throw new DomainError(
    'git_unavailable',
    'The runner could not start git.',
    "Ask the user to install Git 2.31 or later on the runner's PATH.",
  );
}

/** Unlike `-c`, these carry a key that holds `=`. */
export function configVariables(entries: [key: string, value: string][]): Record<string, string> {
  const variables: Record<string, string> = { GIT_CONFIG_COUNT: String(entries.length) };
  for (const [at, [key, value]] of entries.entries()) {
    variables[`GIT_CONFIG_KEY_${at}`] = key;
    variables[`GIT_CONFIG_VALUE_${at}`] = value;
  }
  return variables;
}
