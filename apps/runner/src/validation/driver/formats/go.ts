import { readFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type { StepFindings } from '../findings.js';
import { goFlags } from '../go-flags.js';
import { ask } from './ask.js';
import { wholeCause } from './cause.js';
import { type Format, type StepContext, firstLine, jsonLine, lastLines, optionalNumber } from './format.js';
import { coverageFlags, readCoverage } from './go-coverage.js';

const EXPLANATION_LENGTH = 4000;
const PANIC = /^(panic|fatal error): /;
const TESTS_IN_FLIGHT = 10_000;
const PACKAGE_RESULT = /^(ok {2}|FAIL|\? {3})\t/;

/** See `go doc test2json`. */
interface GoEvent {
  Action?: string;
  Package?: string;
  Test?: string;
  Output?: string;
}

export const go: Format = {
  missing: /requires go >= .*GOTOOLCHAIN=local|module lookup disabled by GOPROXY=off/,

  async settle(context) {
    const [program = '', subcommand = '', ...rest] = context.step.argv;
    return subcommand === 'test' ? { argv: [program, subcommand, ...(await coverageFlags(context)), ...rest] } : {};
  },

  read(context) {
    const { step, found } = context;
    const module = /^module\s+"?([^\s"]+)/m.exec(readFileSync(join(step.cwd, 'go.mod'), 'utf8'))?.[1] ?? '';
    const runs = new Map<string, PackageRun>();
    return {
      line(text) {
        const event: GoEvent | undefined = jsonLine(text);
        if (!event?.Action) return compilerLine(text, found);
        const { Action: action, Package: owner = '', Test: name, Output: output } = event;
        if (action === 'build-output') return compilerLine(output?.trimEnd() ?? '', found);
        found.count();
        if (action === 'build-fail' || output?.startsWith('=== ')) return undefined;
        const run = runs.get(owner) ?? new PackageRun(owner, posix.relative(module, owner) || '.', found);
        runs.set(owner, run);
        if (output !== undefined) run.hear(output, name);
        else run.event(action, name);
        return output?.trimEnd();
      },
      async finish() {
        if (!found.details.partial && found.errors === 0) await readCoverage(context);
        await noteExcluded(context);
      },
    };
  },
};

/** A build constraint, such as a name that ends in `_windows.go`, keeps a file from the compiler. */
async function noteExcluded({ step, found }: StepContext): Promise<void> {
  const changed = (step.measure ?? []).filter((path) => path.endsWith('.go'));
  if (changed.length === 0) return;
  const folders = new Set(changed.map((path) => dirname(join(found.root, path))));
  const listing = '{{range .IgnoredGoFiles}}{{$.Dir}}/{{.}}\n{{end}}';
  const where = { ...step, env: { ...step.env, GOFLAGS: goFlags() } };
  const excluded = (await ask(['go', 'list', '-e', '-f', listing, ...folders], where)).stdout.split('\n');
  found.unbuilt(changed.filter((path) => excluded.includes(join(found.root, path))));
}

/** The run of one package's test program. */
class PackageRun {
  /** What each test that has not ended has said. */
  private readonly running = new Map<string, string>();
  private said = '';
  private resultLine = '';
  private hasFailedTest = false;
  /** The testing package prints `PASS` or `FAIL` once it has been through all the tests. */
  private reachedEnd = false;

  constructor(
    private readonly importPath: string,
    private readonly folder: string,
    private readonly found: StepFindings,
  ) {}

  hear(output: string, name: string | undefined): void {
    if (PACKAGE_RESULT.test(output) && output.includes(this.importPath)) this.resultLine = output;
    else if (name !== undefined) this.note(name, output);
    else if (/^(PASS|FAIL)\n$/.test(output)) this.reachedEnd = true;
    else if (!output.startsWith('coverage: ')) this.said = extended(this.said, output);
  }

  event(action: string, name: string | undefined): void {
    // Go charges the package's result to a test that never ended, which would make that one pass.
    if (name === undefined || this.resultLine) {
      if (action === 'pass' || action === 'fail') this.end(action);
    } else if (action === 'run') this.note(name, '');
    else if (action === 'fail') this.fail(name);
    else if (action === 'pass' || action === 'skip') {
      this.found.test(action === 'pass' ? 'passed' : 'skipped', { name, path: this.folder });
      this.running.delete(name);
    }
  }

  private end(action: 'pass' | 'fail'): void {
    const { found, importPath, folder: path, resultLine, said } = this;
    const report = (message: string, explanation = said): void =>
      void found.diagnostic({ severity: 'error', path, message }, `${message}\n${lastLines(explanation)}`);
    if (/\[(build|setup) failed\]/.test(resultLine)) {
      if (found.errors === 0) found.diagnostic({ severity: 'error', path, message: `${importPath} does not build.` });
      return;
    }
    // When it is measured, a package without tests passes with no such line.
    if (action === 'pass' && !resultLine.startsWith('ok')) return;
    const [cutShort] = [...this.running].slice(-1);
    if (!this.reachedEnd || cutShort) found.details.partial = true;
    if (action === 'fail') {
      for (const name of [...this.running.keys()].reverse()) this.fail(name);
      if (!this.hasFailedTest) report(`${importPath} failed outside its tests: ${firstLine(said)}`);
    } else if (!this.reachedEnd || cutShort) {
      const where = cutShort ? `in ${cutShort[0]}` : 'before its end, as in init or TestMain';
      report(`The tests of ${importPath} ended early: the program exited with 0 ${where}.`, cutShort?.[1]);
    }
  }

  private note(name: string, output: string): void {
    const { running } = this;
    if (running.size < TESTS_IN_FLIGHT || running.has(name))
      running.set(name, extended(running.get(name) ?? '', output));
  }

  private fail(name: string): void {
    const { folder } = this;
    const output = this.running.get(name) ?? '';
    this.running.delete(name);
    this.hasFailedTest = true;
    const [, file, line] = /^\s+(\S+_test\.go):(\d+)/m.exec(output) ?? [];
    const kind = PANIC.test(output) ? 'panic' : file ? 'assertion' : 'unknown';
    const path = file && (posix.isAbsolute(file) ? file : posix.join(folder, file));
    const cause = wholeCause(output.split(/^goroutine \d/m)[0] ?? '');
    this.found.failedTest(
      { name, kind, path, line: optionalNumber(line), identity: { name, path: folder }, cause },
      kind === 'panic' ? output : lastLines(output),
    );
  }
}

/** Keeps the end of what a test logs, but the start of a panic. */
function extended(said: string, output: string): string {
  if (PANIC.test(said)) return (said + output).slice(0, EXPLANATION_LENGTH);
  return PANIC.test(output) ? output : (said + output).slice(-EXPLANATION_LENGTH);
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
