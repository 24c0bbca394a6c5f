import type { StepFindings } from '../findings.js';
import { wholeCause } from './cause.js';

const EXPLANATION_LINES = 100;
const RESULT = /^(not )?ok(?: +(\d+)\b| (?=- )|$) *(?:- +)?(.*)$/;
const DIRECTIVE = /(?<!\\)#\s*(skip|todo)/i;

/** Reads the Test Anything Protocol from output that may hold several streams of it, among other text. */
export class Tap {
  private planned?: number;
  private counted = 0;
  private failure?: { name: string; lines: string[] };

  constructor(private readonly found: StepFindings) {}

  line(text: string): void {
    const { failure, found } = this;
    if (failure && /^[#\s]/.test(text) && !/^# (Subtest:|(tests|pass|fail|ok) +\d*$|Looks like)/.test(text)) {
      if (failure.lines.length < EXPLANATION_LINES) failure.lines.push(text);
      return;
    }
    this.endFailure();
    const [, plan] = /^1\.\.(\d{1,9})\s*(?:#.*)?$/.exec(text) ?? [];
    if (plan) this.plan(Number(plan));
    else if (text.startsWith('Bail out!')) {
      found.details.partial = true;
      found.diagnostic({ severity: 'error', message: text });
    } else this.result(text);
  }

  /** Ends a stream. */
  end(): void {
    this.endFailure();
    const { planned = 0, counted, found } = this;
    if (counted < planned) {
      found.details.partial = true;
      const message = `A test program ended early, after ${counted} of its ${planned} tests.`;
      found.diagnostic({ severity: 'error', message });
    }
    this.planned = undefined;
    this.counted = 0;
  }

  /** A plan comes either before or after its tests. */
  private plan(count: number): void {
    if (this.planned !== undefined) this.end();
    this.found.count();
    this.planned = count;
    if (this.counted === count) this.end();
  }

  private result(text: string): void {
    const [matched, failed, number, description = ''] = RESULT.exec(text) ?? [];
    // Any program may print a bare "ok".
    if (!matched || (!number && !description && this.planned === undefined)) return;
    if (number === '1' && this.counted > 0) this.end();
    this.counted++;
    const [words = ''] = description.split(/(?<!\\)#/);
    const name = words.replace(/ in \d+m?s\s*$/, '').trim() || `test ${number ?? this.counted}`;
    if (DIRECTIVE.test(description)) this.found.test('skipped', { name });
    else if (failed) this.failure = { name, lines: [text] };
    else this.found.test('passed', { name });
    if (this.counted === this.planned) [this.planned, this.counted] = [undefined, 0];
  }

  private endFailure(): void {
    if (!this.failure) return;
    const { name, lines } = this.failure;
    this.failure = undefined;
    const said = lines.slice(1).filter((line) => !/^\s*duration_ms:/.test(line));
    this.found.failedTest({ name, kind: 'unknown', cause: wholeCause(said.join('\n')) }, lines.join('\n'));
  }
}
