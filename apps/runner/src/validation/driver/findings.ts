import type { Diagnostic, FailedTest, LISTED_FINDINGS, TestCounts } from '@farhand/protocol';
import { createHash } from 'node:crypto';
import { isAbsolute, relative, resolve } from 'node:path';
import { type StepDetails, type TestRecord, missingModuleIn, signatureOf } from './details.js';

// The driver imports only types from the protocol, whose schemas would double its start-up time.
const LISTED: typeof LISTED_FINDINGS = 20;
const REMEMBERED = 200_000;
const TEXT_LENGTH = 8000;
const NAME_LENGTH = 500;

/** What all of a job's steps found. It counts everything and keeps only what will be shown. */
export class Findings {
  readonly diagnostics: Diagnostic[] = [];
  readonly failedTests: FailedTest[] = [];
  readonly totals = { error: 0, warning: 0, outside: 0 };
  excerpt?: string;
  private readonly seen = new Set<string>();

  constructor(
    readonly root: string,
    /** The project's own folder, where `root` is a copy of it. */
    readonly folder = root,
  ) {}

  addDiagnostic(diagnostic: Diagnostic): void {
    const key = createHash('sha256').update(JSON.stringify(diagnostic)).digest('base64').slice(0, 16);
    if (this.seen.has(key)) return;
    if (this.seen.size < REMEMBERED) this.seen.add(key);
    this.totals[diagnostic.severity]++;
    if (diagnostic.path?.startsWith('../')) {
      this.totals.outside++;
      return;
    }
    const at = this.diagnostics.findIndex((listed) => compare(diagnostic, listed) < 0);
    this.diagnostics.splice(at === -1 ? LISTED : at, 0, diagnostic);
    this.diagnostics.splice(LISTED);
  }

  addFailedTest(test: FailedTest): void {
    if (this.failedTests.length < LISTED) this.failedTests.push(test);
  }

  offerExcerpt(text: string | undefined): void {
    if (text?.trim()) this.excerpt ??= text.slice(0, TEXT_LENGTH);
  }
}

function compare(a: Diagnostic, b: Diagnostic): number {
  const text = (left = '', right = ''): number => Number(left > right) - Number(left < right);
  return (
    text(a.severity, b.severity) ||
    text(a.path, b.path) ||
    (a.line ?? 0) - (b.line ?? 0) ||
    (a.column ?? 0) - (b.column ?? 0) ||
    text(a.message, b.message)
  );
}

interface Failure extends FailedTest {
  /** What the test is called when it passes, where `name` and `path` say more, such as the place of a panic. */
  identity?: Pick<TestRecord, 'name' | 'path'>;
  /** What went wrong, where the explanation also holds source or the test's own output. */
  cause?: string;
}

/** Where a format puts what it reads from one step. */
export class StepFindings {
  /** Stays undefined unless a test runner's report was understood. */
  tests?: TestCounts;
  errors = 0;
  readonly details: StepDetails = { tests: [], errors: [] };
  private readonly errorKeys = new Set<string>();

  constructor(
    private readonly all: Findings,
    private readonly base: string,
  ) {}

  get root(): string {
    return this.all.root;
  }

  /** For tests that have no names. With no argument, it says that a report was understood, even if it lists none. */
  count({ passed = 0, failed = 0, skipped = 0 }: Partial<TestCounts> = {}): void {
    this.tests ??= { passed: 0, failed: 0, skipped: 0 };
    this.tests.passed += passed;
    this.tests.failed += failed;
    this.tests.skipped += skipped;
  }

  /** Counts a test that did not fail. */
  test(outcome: 'passed' | 'skipped', { name, path }: Pick<TestRecord, 'name' | 'path'>): void {
    this.record({ name, path, outcome });
  }

  /** Counts a test that failed. */
  failedTest({ name, kind, path, line, identity = { name, path }, cause }: Failure, explanation?: string): void {
    const located = this.locate(path);
    const place = located?.startsWith('../') ? {} : { path: located, line: position(line) };
    this.record({
      ...identity,
      outcome: 'failed',
      signature: signatureOf(kept(cause ?? explanation) ?? '', this.root),
    });
    this.noteMissing(cause ?? explanation);
    this.all.addFailedTest({ name: kept(name) ?? '', kind, ...place });
    this.all.offerExcerpt(explanation);
  }

  /** The run may have been about other source than this, so it proves nothing either way. */
  doubt(reason: string): void {
    this.details.doubt ??= reason.slice(0, NAME_LENGTH);
  }

  /** For a file that the tests loaded, by its real path. A copy that reaches back into the folder cannot be trusted. */
  loaded(path: string): void {
    const { root, folder } = this.all;
    if (root !== folder && path.startsWith(`${folder}/`) && !path.startsWith(`${root}/`))
      this.doubt(`Its copy of the project loaded ${relative(folder, path)} from the folder itself.`);
  }

  /** For a file of the step's `measure`: the lines that hold code and that no test ran. */
  unrun(path: string, lines: number[]): void {
    (this.details.unrun ??= {})[path] = lines;
  }

  /** Files of the step's `measure` that the build left out, as for a platform or an option. */
  unbuilt(paths: string[]): void {
    this.details.unbuilt = paths;
  }

  /** Returns the diagnostic as a line for the job's log. */
  diagnostic({ severity, path, line, column, code, message }: Diagnostic, explanation?: string): string {
    const located = this.locate(path);
    const place = { path: located, line: position(line), column: position(column) };
    const diagnostic = { severity, ...place, code: kept(code), message: kept(message) ?? '' };
    this.all.addDiagnostic(diagnostic);
    if (severity === 'error') {
      this.errors++;
      this.recordError(diagnostic);
      this.noteMissing(message);
      this.all.offerExcerpt(explanation);
    }
    return `${[located, line, column].filter(Boolean).join(':')}: ${severity}: ${message}${code ? ` [${code}]` : ''}`;
  }

  private record({ name, path, ...result }: TestRecord): void {
    const { tests } = this.details;
    this.count({ [result.outcome]: 1 });
    const own = (kept(name) ?? '').replaceAll(`${this.root}/`, '').slice(0, NAME_LENGTH);
    if (tests.length < REMEMBERED) tests.push({ name: own, path: this.locate(path), ...result });
  }

  private noteMissing(explanation: string | undefined): void {
    const name = missingModuleIn(kept(explanation) ?? '')?.replace(`${this.root}/`, '');
    const { missing = [] } = this.details;
    if (name && missing.length < LISTED && !missing.includes(name)) this.details.missing = [...missing, name];
  }

  /** A compiler repeats an error for each target that holds the file. */
  private recordError({ path, line, column, code, message }: Diagnostic): void {
    const signature = signatureOf(`${code ?? ''} ${message}`, this.root);
    const key = `${path ?? ''}:${line ?? ''}:${column ?? ''} ${signature}`;
    if (this.errorKeys.size >= REMEMBERED) this.details.partial = true;
    else if (this.errorKeys.size < this.errorKeys.add(key).size)
      this.details.errors.push({ path, line, code, signature, message: message.slice(0, NAME_LENGTH) });
  }

  private locate(given: string | undefined): string | undefined {
    const path = kept(given);
    return path && relative(this.all.root, isAbsolute(path) ? path : resolve(this.base, path));
  }
}

// A tool may give anything in any field, and one value that the report's schema refuses would cost the whole report.

function kept(text: unknown): string | undefined {
  return typeof text === 'string' ? text.slice(0, TEXT_LENGTH) : undefined;
}

function position(number: number | undefined): number | undefined {
  return Number.isSafeInteger(number) ? number : undefined;
}
