import type { Diagnostic, FailedTest, LISTED_FINDINGS, TestCounts } from '@farhand/protocol';
import { createHash } from 'node:crypto';
import { isAbsolute, relative, resolve } from 'node:path';

// The driver imports only types from the protocol, whose schemas would double its start-up time.
const LISTED: typeof LISTED_FINDINGS = 20;
const REMEMBERED = 200_000;
const TEXT_LENGTH = 8000;

/** What all of a job's steps found. It counts everything and keeps only what will be shown. */
export class Findings {
  readonly diagnostics: Diagnostic[] = [];
  readonly failedTests: FailedTest[] = [];
  readonly totals = { error: 0, warning: 0, outside: 0 };
  excerpt?: string;
  private readonly seen = new Set<string>();

  constructor(readonly root: string) {}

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

/** Where a format puts what it reads from one step. */
export class StepFindings {
  /** Stays undefined unless a test runner's report was understood. */
  tests?: TestCounts;
  errors = 0;

  constructor(
    private readonly all: Findings,
    private readonly base: string,
  ) {}

  count({ passed = 0, failed = 0, skipped = 0 }: Partial<TestCounts> = {}): void {
    this.tests ??= { passed: 0, failed: 0, skipped: 0 };
    this.tests.passed += passed;
    this.tests.failed += failed;
    this.tests.skipped += skipped;
  }

  failedTest({ name, kind, path, line }: FailedTest, explanation?: string): void {
    const located = this.locate(path);
    const place = located?.startsWith('../') ? {} : { path: located, line: position(line) };
    this.all.addFailedTest({ name: kept(name) ?? '', kind, ...place });
    this.all.offerExcerpt(explanation);
  }

  /** Returns the diagnostic as a line for the job's log. */
  diagnostic({ severity, path, line, column, code, message }: Diagnostic, explanation?: string): string {
    const located = this.locate(path);
    const place = { path: located, line: position(line), column: position(column) };
    this.all.addDiagnostic({ severity, ...place, code: kept(code), message: kept(message) ?? '' });
    if (severity === 'error') {
      this.errors++;
      this.all.offerExcerpt(explanation);
    }
    return `${[located, line, column].filter(Boolean).join(':')}: ${severity}: ${message}${code ? ` [${code}]` : ''}`;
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
