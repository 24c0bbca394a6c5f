import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { StepFindings } from '../findings.js';
import { type Format, jsonLine, lastLines, optionalNumber } from './format.js';

const EXPLANATION_LENGTH = 4000;
const PANIC = 'panic: ';
const TESTS_IN_FLIGHT = 10_000;

/** See `go doc test2json`. */
interface GoEvent {
  Action?: string;
  Package?: string;
  Test?: string;
  Output?: string;
}

export const go: Format = {
  missing: /requires go >= .*GOTOOLCHAIN=local|module lookup disabled by GOPROXY=off/,
  read({ step, found }) {
    const module = /^module\s+"?([^\s"]+)/m.exec(readFileSync(join(step.cwd, 'go.mod'), 'utf8'))?.[1] ?? '';
    const outputs = new Map<string, string>();
    return {
      line(text) {
        const event = jsonLine(text) as GoEvent | undefined;
        if (!event?.Action) return compilerLine(text, found);
        const { Action: action, Package: owner = '', Test: name, Output: output } = event;
        if (action === 'build-output') return compilerLine(output?.trimEnd() ?? '', found);
        found.count();
        if (output?.startsWith('=== ')) return undefined;
        if (name === undefined) return output?.trimEnd();

        const key = `${owner} ${name}`;
        const said = outputs.get(key) ?? '';
        if (output !== undefined) {
          if (outputs.size < TESTS_IN_FLIGHT) outputs.set(key, extended(said, output));
          return output.trimEnd();
        }
        if (action === 'pass') found.count({ passed: 1 });
        else if (action === 'skip') found.count({ skipped: 1 });
        else if (action === 'fail') failedTest(name, posix.relative(module, owner), said, found);
        else return undefined;
        outputs.delete(key);
        return undefined;
      },
    };
  },
};

/** Keeps the end of what a test logs, but the start of a panic. */
function extended(said: string, output: string): string {
  if (said.startsWith(PANIC)) return (said + output).slice(0, EXPLANATION_LENGTH);
  return output.startsWith(PANIC) ? output : (said + output).slice(-EXPLANATION_LENGTH);
}

function failedTest(name: string, folder: string, output: string, found: StepFindings): void {
  const [, file, line] = /^\s+(\S+_test\.go):(\d+)/m.exec(output) ?? [];
  const kind = output.startsWith(PANIC) ? 'panic' : file ? 'assertion' : 'unknown';
  const path = file && (posix.isAbsolute(file) ? file : posix.join(folder, file));
  found.failedTest({ name, kind, path, line: optionalNumber(line) }, kind === 'panic' ? output : lastLines(output));
}

function compilerLine(text: string, found: StepFindings): string {
  // Go itself has only errors. A warning or a note is the C compiler's, under cgo.
  const [, path, line, column, level, message] =
    /^(?:vet: )?(\S.*?\.go):(\d+)(?::(\d+))?: (?:(warning|note): )?(.+)/.exec(text) ?? [];
  const severity = level ? 'warning' : 'error';
  if (message && level !== 'note')
    found.diagnostic({ severity, path, line: Number(line), column: optionalNumber(column), message });
  return text;
}

/** `gofmt -l` lists the files that it would change, and exits with 0 all the same. */
export const gofmt: Format = {
  missing: /^find: .*gofmt.*No such file/,
  read: ({ found }) => ({
    line(text) {
      if (!/^[^:]+\.go$/.test(text)) return compilerLine(text, found);
      return found.diagnostic({ severity: 'error', path: text, message: 'Not formatted' });
    },
  }),
};
