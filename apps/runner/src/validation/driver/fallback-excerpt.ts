import { lastLines } from './formats/format.js';
import { EXCERPT_LINES } from './plan.js';

const TAP_FAILED = /^\s*not ok\b(?!.*# (TODO|SKIP))/i;
const TAP_PASSED = /^\s*ok\b/;

/** What to show of a failure that no report explains: the output's end, except in TAP, which sums nothing up there. */
export class FallbackExcerpt {
  private readonly tail: string[] = [];
  private readonly fromTapFailure: string[] = [];

  add(line: string): void {
    const { tail, fromTapFailure } = this;
    if (tail.push(line) > EXCERPT_LINES) tail.shift();
    if (fromTapFailure.length === EXCERPT_LINES) return;
    if (fromTapFailure.length === 0 ? TAP_FAILED.test(line) : !TAP_PASSED.test(line)) fromTapFailure.push(line);
  }

  get text(): string {
    return this.fromTapFailure.join('\n') || lastLines(this.tail.join('\n'));
  }
}
