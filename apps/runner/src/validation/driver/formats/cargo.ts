import type { StepFindings } from '../findings.js';
import { type Format, type Reading, jsonLine, optionalNumber } from './format.js';

const EXPLANATION_LINES = 40;
/** Cargo's own. A test may print JSON with a `reason` too. */
const REASONS = /^(compiler-|build-|future-incompat)/;

interface CargoMessage {
  reason?: string;
  message?: {
    level: string;
    message: string;
    rendered: string | null;
    code: { code: string } | null;
    spans: { file_name: string; line_start: number; column_start: number; is_primary: boolean }[];
  };
}

export const cargo: Format = {
  missing:
    /^error: (no such command|.* is not installed|rustup could not choose)|offline mode \((via `)?--offline|--offline was specified|--locked was passed/,
  read({ found }) {
    const tests = libtest(found);
    return {
      line(text) {
        const json = jsonLine(text) as CargoMessage | undefined;
        if (json && REASONS.test(json.reason ?? '')) return compilerMessage(json, found);
        const [, path, line] = /^Diff in (.+?)(?::| at line )(\d+):$/.exec(text) ?? [];
        if (path) found.diagnostic({ severity: 'error', path, line: Number(line), message: 'Not formatted' });
        return tests.line(text);
      },
      finish: tests.finish,
    };
  },
};

function compilerMessage({ message: compiler }: CargoMessage, found: StepFindings): string | undefined {
  if (!compiler?.rendered) return undefined;
  const { level, message, rendered, code, spans } = compiler;
  const span = spans.find(({ is_primary }) => is_primary);
  const isTally = !span && /^aborting due to|warnings? emitted$/.test(message);
  if ((level === 'error' || level === 'warning') && !isTally) {
    const place = { path: span?.file_name, line: span?.line_start, column: span?.column_start };
    found.diagnostic({ severity: level, ...place, code: code?.code, message }, rendered);
  }
  return rendered.trimEnd();
}

/** The test harness has no machine format on stable Rust, so this reads its failure sections and its totals. */
function libtest(found: StepFindings): Required<Reading> {
  let failure: { name: string; lines: string[] } | undefined;
  const finish = (): void => {
    if (!failure) return;
    const text = failure.lines.join('\n');
    const [, path, line] = /panicked at (.{1,1000}?):(\d+):\d+/.exec(text) ?? [];
    const kind = /^assertion /m.test(text) ? 'assertion' : path ? 'panic' : 'unknown';
    found.failedTest({ name: failure.name, kind, path, line: optionalNumber(line) }, text);
    failure = undefined;
  };
  return {
    finish,
    line(text) {
      const [, name] = /^---- (.+) stdout ----$/.exec(text) ?? [];
      const totals = /^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored;/.exec(text);
      if (name ?? totals ?? text === 'failures:') finish();
      if (totals) found.count({ passed: Number(totals[1]), skipped: Number(totals[3]) });
      if (name) failure = { name, lines: [] };
      else if (failure && !text.startsWith('note: run with')) {
        // The panic comes after whatever the test printed.
        if (failure.lines.length === EXPLANATION_LINES && text.includes(' panicked at ')) failure.lines = [];
        if (failure.lines.length < EXPLANATION_LINES) failure.lines.push(text);
      }
      return text;
    },
  };
}
