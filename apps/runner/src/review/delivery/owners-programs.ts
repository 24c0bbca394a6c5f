import { DomainError, clip, oneLine, redact } from '@farhand/protocol';
import { text } from 'node:stream/consumers';
import { Masks } from '../../masking/masks.js';
import { ProgramLauncher } from '../../programs/program-launcher.js';

const PATIENCE_MS = 10 * 60_000;

export interface Ran {
  isSuccess: boolean;
  stdout: string;
  /** Masked. */
  stderr: string;
}

/** Runs Git and `gh` in one folder as the runner's owner would, with their credentials and their network. */
export class OwnersPrograms {
  constructor(
    private readonly launcher: ProgramLauncher,
    readonly dir: string,
    private readonly env: Record<string, string> = {},
  ) {}

  async attempt(argv: string[], input = ''): Promise<Ran> {
    const context = await this.launcher.prepare({ kind: 'delivery' }, this.dir);
    const program = await context.program({ argv }, { env: this.env });
    const running = program.start();
    const patience = setTimeout(() => void running.end(), PATIENCE_MS);
    // A program that has already ended says why by its exit code.
    running.stdin.on('error', () => undefined).end(input);
    try {
      const outputs = Promise.all([text(running.stdout), text(running.stderr)]);
      const outcome = await running.exited;
      if ('startError' in outcome) {
        outputs.catch(() => undefined);
        return { isSuccess: false, stdout: '', stderr: `${argv[0] ?? ''} is not installed.` };
      }
      const [stdout, stderr] = await outputs;
      return { isSuccess: outcome.code === 0, stdout, stderr: redact(new Masks(program.secrets).apply(stderr)) };
    } finally {
      clearTimeout(patience);
    }
  }

  /** Rejects with the program's own complaint. */
  async run(argv: string[], input?: string): Promise<Ran> {
    const ran = await this.attempt(argv, input);
    if (ran.isSuccess) return ran;
    const command = argv.slice(0, argv[0] === 'gh' ? 3 : 2).join(' ');
    throw new DomainError(
      'push_failed',
      `${command} failed: ${complaintOf(ran)}`,
      "Mend that on the runner's machine, and try again.",
    );
  }
}

export function complaintOf({ stderr }: Ran): string {
  return clip(oneLine(stderr.replace(/^hint:.*$/gm, '')).trim(), 500) || 'it was stopped, or gave no reason.';
}
