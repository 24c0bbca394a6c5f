import { execFile } from 'node:child_process';
import { delimiter } from 'node:path';
import type { Step } from '../plan.js';

const MAX_ANSWER_BYTES = 64 * 1024 * 1024;

export interface Answer {
  /** `absent` is a program that is not installed. */
  ending: 'succeeded' | 'failed' | 'absent';
  stdout: string;
  stderr: string;
}

/** Runs a program that prepares a step. Its output stays out of the job's log. */
export function ask(
  [program = '', ...args]: string[],
  { cwd, env, bins = [] }: Pick<Step, 'cwd' | 'env' | 'bins'>,
): Promise<Answer> {
  const PATH = [...bins, process.env.PATH].join(delimiter);
  const options = { cwd, env: { ...process.env, ...env, PATH }, maxBuffer: MAX_ANSWER_BYTES };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) => {
      resolve({ ending: error ? (error.code === 'ENOENT' ? 'absent' : 'failed') : 'succeeded', stdout, stderr });
    }).stdin?.end();
  });
}
