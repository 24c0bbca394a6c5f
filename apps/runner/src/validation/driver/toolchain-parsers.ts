import { spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import type { Fault } from '../../syntax/fault.js';
import type { Step } from './plan.js';

const TIMEOUT_MS = 30_000;
const RUST_EDITIONS = ['2021', '2024', '2015'];
const COMPILE_PYTHON = `
import json, sys, warnings
warnings.simplefilter('ignore')
def fault(text, minor):
    try:
        if sys.version_info >= (3, minor): compile(text, 'source', 'exec', dont_inherit=True)
    except SyntaxError as error:
        return {'line': error.lineno or 1, 'cause': error.msg}
    except Exception:
        pass
print(json.dumps([fault(*source) for source in json.loads(sys.stdin.buffer.read().decode())]))
`;

const PARSE_TYPESCRIPT = `
const ts = require('typescript');
const { parseDiagnostics } = ts.createSourceFile(process.argv[1], require('node:fs').readFileSync(0, 'utf8'), 99);
console.log(parseDiagnostics.length);
`;

/** Whether the project's own TypeScript, if it has one, takes a text that Sucrase has refused. */
export function isTypeScript(text: string, path: string, step: Step): boolean {
  return ask(step, [process.execPath, '-e', PARSE_TYPESCRIPT, '--', path], text).stdout.trim() === '0';
}

/** Each text comes with the least minor version of Python 3 that can judge it. */
export function pythonFaults(sources: [text: string, minor: number][], step: Step): (Fault | null)[] {
  const { status, stdout } = ask(step, ['python3', '-I', '-S', '-c', COMPILE_PYTHON], JSON.stringify(sources));
  const faults = status === 0 ? (JSON.parse(stdout) as (Fault | null)[]) : [];
  return faults.map((fault) => fault && { ...fault, cause: fault.cause.replace(/ \(detected at .*| on line \d+/, '') });
}

export function goFault(text: string, step: Step): Fault | undefined {
  // On its standard input, gofmt also takes a part of a file.
  const [, line, cause] = /^<standard input>:(\d+):\d+: (.+)/.exec(ask(step, ['gofmt', '-e'], text).stderr) ?? [];
  return cause ? { line: Number(line), cause } : undefined;
}

export function rustFault(text: string, step: Step): Fault | undefined {
  const faultIn = (source: string, edition: string): Fault | undefined | 'unknown' => {
    const { status, stderr } = ask(step, ['rustfmt', '--edition', edition, '--config-path', '/dev/null'], source);
    const [, cause, line] = /^error(?:\[E\d+\])?: (.+)\n *--> <?stdin>?:(\d+)/m.exec(stderr) ?? [];
    return status === 0 ? undefined : cause ? { line: Number(line), cause } : 'unknown';
  };
  const [usual = '', ...others] = RUST_EDITIONS;
  const fault = faultIn(text, usual);
  if (!fault || fault === 'unknown' || others.some((edition) => !faultIn(text, edition))) return undefined;
  // A file for `include!` may hold only an expression.
  return !/\bfn\b/.test(text) && !faultIn(`fn f() {${text}\n}`, usual) ? undefined : fault;
}

export function shellFault(text: string, step: Step): Fault | undefined {
  // A script can switch this option on as it runs.
  const { status, stderr } = ask(step, ['bash', '-O', 'extglob', '-n'], text);
  const [, line, cause] = /^bash: line (\d+): (?!warning)(.+)/m.exec(stderr) ?? [];
  return status !== 0 && cause ? { line: Number(line), cause: cause.replace(/ on line \d+/, '') } : undefined;
}

/** A program that is absent says nothing. */
function ask(
  { cwd, bins = [] }: Step,
  [program = '', ...args]: string[],
  input: string,
): { status: number | null; stdout: string; stderr: string } {
  const PATH = [...bins, process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, BASH_ENV: '', LC_ALL: 'C', RUSTUP_AUTO_INSTALL: '0' };
  const options = { cwd, env, input, encoding: 'utf8', timeout: TIMEOUT_MS, maxBuffer: Infinity } as const;
  const { status, output } = spawnSync(program, args, options) as { status: number | null; output: string[] | null };
  return { status, stdout: output?.[1] ?? '', stderr: output?.[2] ?? '' };
}
