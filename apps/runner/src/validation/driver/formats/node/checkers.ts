import type { StepFindings } from '../../findings.js';
import { optionalNumber, readReport } from '../format.js';
import type { Tool } from './tool.js';

type EslintReport = {
  filePath: string;
  messages: { ruleId: string | null; severity: number; message: string; line?: number; column?: number }[];
}[];

export const eslint: Tool = {
  programs: ['eslint'],
  uncovered: true,
  intercept: ({ without, setArguments, report }) => {
    const args = without(process.argv.slice(2), /^--(fix|cache)$/, /^(-f|--format|-o|--output-file|--fix-type)$/);
    setArguments(args, ['--format=json', '-o', report]);
  },
  async read(report, { found, log }) {
    for (const { filePath: path, messages } of JSON.parse(await readReport(report)) as EslintReport) {
      for (const { ruleId, severity, message, line, column } of messages) {
        const code = ruleId ?? undefined;
        log(found.diagnostic({ severity: severity === 2 ? 'error' : 'warning', path, line, column, code, message }));
      }
    }
  },
};

/** A build skips a project whose files are older than its output. */
export const tsc: Tool = {
  programs: ['tsc', 'vue-tsc', 'tsgo', 'tspc'],
  uncovered: true,
  intercept: ({ without, setArguments }) => {
    const args = process.argv.slice(2);
    const isBuild = /^--?(b|build)$/i.test(args[0] ?? '') && !args.includes('--clean');
    if (isBuild) setArguments(without(args, /^(--(watch|dry)|-w)$/), ['--force']);
  },
};

/** `a.ts(1,2): error TS3: …`, or `a.ts:1:2 - error TS3: …` under `pretty`. */
export function tscLine(text: string, found: StepFindings): void {
  const [, place = '', code, message] = /^(\S.{0,1000}?(?:: | - ))?error (TS\d+): (.+)/.exec(text) ?? [];
  if (!message) return;
  const [, path, line, column] = /^(.+?)[(:](\d+)[,:](\d+)/.exec(place) ?? [];
  found.diagnostic({
    severity: 'error',
    path,
    line: optionalNumber(line),
    column: optionalNumber(column),
    code,
    message,
  });
}

export function prettierLine(text: string, found: StepFindings): void {
  const [, unformatted] = /^\[warn\] (?!Code style issues|Ignored unknown|\S+ is deprecated)(.+)/.exec(text) ?? [];
  if (unformatted) found.diagnostic({ severity: 'error', path: unformatted, message: 'Not formatted' });
  const [, path, message, line, column] = /^\[error\] (.{1,1000}?): (\w*Error: .+) \((\d+):(\d+)\)$/.exec(text) ?? [];
  if (message) found.diagnostic({ severity: 'error', path, line: Number(line), column: Number(column), message });
}
