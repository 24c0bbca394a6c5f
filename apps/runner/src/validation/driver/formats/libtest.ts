import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { TestRecord } from '../details.js';
import type { StepFindings } from '../findings.js';
import type { Step } from '../plan.js';
import { wholeCause } from './cause.js';
import { lastLines, optionalNumber } from './format.js';

const EXPLANATION_LINES = 40;
const TARGET = /^ {3,5}(?:Running (?:unittests )?(.{1,1000}) \(.+\)|Doc-tests (\S+))$/;
const TOTALS =
  /test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored; (\d{1,9}) measured; (\d{1,9}) filtered out/;
/** A mode is no part of the name in a failure's heading. */
const MODE = / - (should panic|compile fail|compile)$/;
const DOC_TEST = /^(.{1,1000}?) - (.{0,1000}?) ?\(line (\d+)\)(.*)$/;
const RUST_PATH = /^[\p{L}\p{N}_:#]+( - should panic)?$/u;
const OUTCOMES = ['passed', 'failed', 'skipped'] as const;

type Outcome = TestRecord['outcome'];

interface Target {
  /** Its source, from the crate's folder. Doc tests have none. */
  source?: string;
  results: [name: string, outcome: Outcome][];
  /** The lines that explain each failure. */
  failures: Map<string, string[]>;
  /** How many tests it announced and has not yet given the totals of. */
  awaited?: number;
  hasTotals: boolean;
  hasFailedTest: boolean;
  /** Cargo saw it exit with an error. */
  hasFailed: boolean;
  lastStarted?: string;
  tail: string[];
}

/** Rust's test harness has no machine format on stable, so this reads what it prints between Cargo's own lines. */
export class Libtest {
  private target?: Target;
  private explaining?: string[];
  /** With one thread, a test's name comes first, and its result after whatever it writes. */
  private unanswered?: string;

  constructor(
    private readonly step: Step,
    private readonly found: StepFindings,
  ) {}

  line(text: string): void {
    const [, source, crate] = TARGET.exec(text) ?? [];
    if ((source ?? crate) && !this.explaining) {
      this.endTarget();
      const flags = { hasTotals: false, hasFailedTest: false, hasFailed: false };
      this.target = { source, results: [], failures: new Map(), tail: [], ...flags };
      return;
    }
    const { target } = this;
    if (!target) return;
    if (/^error: (doc)?test failed, to rerun/.test(text)) target.hasFailed = true;
    else if (!target.hasFailed && target.tail.push(text) > EXPLANATION_LINES) target.tail.shift();

    const [, announced] = /^running (\d{1,9}) tests?$/.exec(text) ?? [];
    const [, failed] = /^---- (.+) stdout ----$/.exec(text) ?? [];
    const totals = TOTALS.exec(text)?.slice(1).map(Number);
    if (announced) target.awaited ??= Number(announced);
    else if (totals) this.close(target, totals);
    else if (failed) target.failures.set(failed, (this.explaining = []));
    else if (text === 'failures:') this.explaining = undefined;
    else if (this.explaining) explain(this.explaining, text);
    else if (target.awaited !== undefined) this.result(target, text);
  }

  endTarget(): void {
    const { target, found } = this;
    this.target = this.explaining = this.unanswered = undefined;
    if (!target) return;
    const { source, awaited, hasTotals, hasFailed, tail } = target;
    const label = source ?? 'the documentation';
    const path = source && join(this.step.cwd, source);
    const output = lastLines(tail.join('\n'));
    const report = (message: string): void =>
      void found.diagnostic({ severity: 'error', path, message }, `${message}\n${output}`);

    if (awaited !== undefined) {
      this.record(target, target.results);
      found.details.partial = true;
      const where = target.lastStarted ? ` in ${target.lastStarted}` : '';
      report(
        `The tests of ${label} ended early${where}. A test may have ${hasFailed ? 'crashed' : 'exited'} the process.`,
      );
    } else if (hasTotals || !source) {
      if (hasFailed && !target.hasFailedTest) report(`The tests of ${label} failed after their last result.`);
    } else if (!hasOwnHarness(this.step.cwd, source)) {
      found.details.partial = true;
      report(`The tests of ${label} never started. Their program ended first, or a runner took its place.`);
    } else if (hasFailed) found.failedTest({ name: 'main', kind: 'unknown', path, cause: wholeCause(output) }, output);
    else found.test('passed', { name: 'main', path });
  }

  private result(target: Target, text: string): void {
    const [, name, rest = text] = /^test (.{1,1000}?) +\.\.\. ?(.*)$/.exec(text) ?? [];
    this.unanswered = name ?? this.unanswered;
    const word = /^ignored\b|(ok|FAILED)$/.exec(rest)?.[0];
    target.lastStarted = word ? undefined : this.unanswered;
    if (!word || this.unanswered === undefined) return;
    target.results.push([this.unanswered, word === 'ok' ? 'passed' : word === 'FAILED' ? 'failed' : 'skipped']);
    this.unanswered = undefined;
  }

  /** The totals decide. A test's own output can break a result's line, or look like one. */
  private close(target: Target, [passed = 0, failed = 0, skipped = 0, measured = 0, filtered = 0]: number[]): void {
    // Other totals are those of a program that a test started.
    if (passed + failed + skipped + measured !== target.awaited) return;
    const { found, step } = this;
    const totals = { passed, failed, skipped };
    const heard = new Set(target.results.map(([name]) => name.replace(MODE, '')));
    for (const name of target.failures.keys()) if (!heard.has(name)) target.results.push([name, 'failed']);
    const trusted = OUTCOMES.flatMap((outcome) => {
      const all = target.results.filter((result) => result[1] === outcome);
      const likely = all.length > totals[outcome] ? all.filter(([name]) => RUST_PATH.test(name)) : all;
      const named = likely.length > totals[outcome] ? [] : likely;
      found.count({ [outcome]: totals[outcome] - named.length });
      return named;
    });
    this.record(target, trusted);
    if (filtered > 0 && !step.selection?.filter) {
      const message = `${filtered} tests were filtered out, which this check did not ask for. Remove the runner that does so.`;
      found.diagnostic({ severity: 'error', path: target.source && join(step.cwd, target.source), message });
    }
    Object.assign(target, { results: [], failures: new Map(), awaited: undefined, hasTotals: true });
    target.hasFailedTest ||= failed > 0;
    this.explaining = this.unanswered = undefined;
  }

  private record({ source, failures }: Target, results: Target['results']): void {
    const { found, step } = this;
    // Each target is a program of its own.
    found.details.isolated = true;
    const docs = source ? undefined : docIdentities(results.map(([name]) => name));
    for (const [printed, outcome] of results) {
      const identity = docs?.get(printed) ?? { name: printed, path: source && join(step.cwd, source) };
      if (outcome !== 'failed') {
        found.test(outcome, identity);
        continue;
      }
      const name = printed.replace(MODE, '');
      const text = failures.get(name)?.join('\n') ?? '';
      const panic = /panicked at (.{1,1000}?):(\d+):\d+/.exec(text);
      const [, path = identity.path, line] = panic ?? [];
      const kind = /^assertion /m.test(text) ? 'assertion' : panic ? 'panic' : 'unknown';
      const place = docs ? { path: identity.path, line: DOC_TEST.exec(name)?.[3] } : { path, line };
      const [said = ''] = text.slice(panic ? panic.index + panic[0].length : 0).split('stack backtrace:');
      const cause = panic ? wholeCause(said) : said;
      found.failedTest({ name, kind, path: place.path, line: optionalNumber(place.line), identity, cause }, text);
    }
  }
}

function explain(lines: string[], text: string): void {
  if (text.startsWith('note: run with')) return;
  // The panic comes after whatever the test printed.
  if (lines.length === EXPLANATION_LINES && text.includes(' panicked at ')) lines.length = 0;
  if (lines.length < EXPLANATION_LINES) lines.push(text);
}

/** Doc tests are named after their lines, which move. The examples of one item are numbered in their order instead. */
function docIdentities(printed: string[]): Map<string, Pick<TestRecord, 'name' | 'path'>> {
  const parsed = printed.map((name) => DOC_TEST.exec(name)).filter((match) => match !== null);
  const seen = new Map<string, number>();
  return new Map(
    parsed
      .sort((a, b) => Number(a[3]) - Number(b[3]))
      .map(([whole, path = '', item, , mode = '']) => {
        const stem = item ? `${path} - ${item}` : path;
        const ordinal = (seen.get(stem) ?? 0) + 1;
        seen.set(stem, ordinal);
        return [whole, { name: `${stem}${ordinal > 1 ? ` #${ordinal}` : ''}${mode}`, path }];
      }),
  );
}

/** A target with `harness = false` prints what it likes, and only its exit code counts. */
function hasOwnHarness(crate: string, source: string): boolean {
  const name = basename(source) === 'main.rs' ? basename(dirname(source)) : basename(source, '.rs');
  const tables = readFileSync(join(crate, 'Cargo.toml'), 'utf8').split(/^(?=\s*\[)/m);
  const isAbout = (table: string): boolean =>
    [name, source, `./${source}`].some((word) => table.includes(`"${word}"`) || table.includes(`'${word}'`)) ||
    (source === 'src/lib.rs' && table.includes('[lib]')) ||
    (source === 'src/main.rs' && table.includes('[[bin]]'));
  return tables.some((table) => /^[^#\n]*\bharness\s*=\s*false/m.test(table) && isAbout(table));
}
