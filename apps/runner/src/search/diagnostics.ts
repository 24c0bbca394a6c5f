import { DomainError, type Skipped, clip } from '@farhand/protocol';
import type { SecretsPolicy } from '../projects/secrets-policy.js';
import { FirstFew, shallowFirst } from './path-order.js';

const EXAMPLES = 5;
const IGNORED =
  /^rg: DEBUG\|ignore::walk\|\S+ ignoring \.\/(.*): Ignore\(IgnoreMatch\((?:Gitignore|Override.*"!node_modules\/")/;
const TOO_LARGE = /^rg: DEBUG\|ignore::walk\|\S+ ignoring \.\/(.*): \d+ bytes$/;
const FILE_ERROR = /^rg: \.\/(.*?): (?:IO error|PCRE2: |.*\(os error \d+\)$)/;

/** What ripgrep says on stderr: the paths that it passed over (under `--debug`), or why it could not start. */
export class Diagnostics {
  private readonly ignoredPaths = new FirstFew(EXAMPLES, shallowFirst);
  private readonly unreadablePaths = new FirstFew(EXAMPLES, shallowFirst);
  private hadFileTrouble = false;
  private complaint = '';

  constructor(private readonly secrets: SecretsPolicy) {}

  get ignored(): Skipped {
    return summary(this.ignoredPaths);
  }

  get unreadable(): Skipped {
    return summary(this.unreadablePaths);
  }

  /** Whether the pattern uses look-around or backreferences, which only the slower engine has. */
  get needsPcre2(): boolean {
    return this.complaint.includes('with the --pcre2 flag');
  }

  read(line: string): void {
    if (line.startsWith('rg: DEBUG|')) {
      this.note(this.ignoredPaths, IGNORED.exec(line)?.[1]);
      this.note(this.unreadablePaths, TOO_LARGE.exec(line)?.[1]);
    } else if (/^rg: \.?\//.test(line)) {
      // A bad line in an ignore file is reported in this form too, and costs the search nothing.
      this.hadFileTrouble = true;
      if (!/: line \d+: /.test(line)) this.note(this.unreadablePaths, FILE_ERROR.exec(line)?.[1] ?? '(unnamed)');
    } else {
      this.complaint = clip(`${this.complaint}${line}\n`, 16_384);
    }
  }

  /** ripgrep exits with 2 both when it could not start and when it went on past a file that it could not read. */
  failure(exit: number | string): DomainError | undefined {
    const { complaint } = this;
    if (exit === 0 || exit === 1 || (exit === 2 && this.hadFileTrouble)) return undefined;
    const cause = clip(/^error: (.*)/m.exec(complaint)?.[1] ?? /^rg: (.*)/m.exec(complaint)?.[1] ?? '', 300);
    if (/^rg: error parsing glob/m.test(complaint)) {
      return new DomainError('invalid_glob', `A glob is malformed: ${cause}.`, 'Use one like src/**/*.ts.');
    }
    if (/^rg: the literal .* is not allowed|^rg: pattern contains/m.test(complaint)) {
      return new DomainError(
        'invalid_pattern',
        'The pattern names a NUL, a carriage return or a line break by its code.',
        'Write a line break as \\n, which matches CRLF too, and the end of a line as $.',
      );
    }
    if (/^rg: (regex parse error|compiled regex exceeds|PCRE2: error compiling)/im.test(complaint)) {
      return new DomainError(
        'invalid_pattern',
        `The pattern is not a usable regex: ${cause}.`,
        'Correct it, or set pattern_mode to "literal".',
      );
    }
    return searchFailed(`ripgrep ended with ${exit}${cause && `: ${cause}`}`);
  }

  private note(paths: FirstFew<string>, path: string | undefined): void {
    if (path !== undefined && !this.secrets.hides(path)) paths.add(path);
  }
}

export function searchFailed(cause: string): DomainError {
  return new DomainError(
    'search_failed',
    `The search failed, so it says nothing about matches (${cause}).`,
    'Retry with a narrower path. If it fails again, ask the user to reinstall Farhand on the runner.',
  );
}

function summary(paths: FirstFew<string>): Skipped {
  return { count: paths.seen, examples: paths.items().map((path) => clip(path, 120)) };
}
