import { expect } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';

/** Shell text that waits until the test creates this file. */
export const until = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;

export const appears = (dir: string, file: string) => eventually(() => expect(existsSync(join(dir, file))).toBe(true));

/** The process id that a command wrote to this file. */
export const pidIn = (dir: string, file: string) =>
  eventually(() => {
    const text = readFileSync(join(dir, file), 'utf8');
    expect(text).toMatch(/^\d+\n$/);
    return Number(text);
  });

export function isAlive(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}

export async function observe(caller: Caller, job_id: string, args = {}) {
  return (await caller.ok('observe_jobs', { items: [{ job_id }], ...args })).items[0];
}

/** The job's observation once it has ended. */
export const ended = (caller: Caller, job_id: string, args = {}) =>
  eventually(async () => {
    const item = await observe(caller, job_id, { wait_secs: 20, wake_on: 'terminal', ...args });
    expect(item.terminal).toBe(true);
    return item;
  });

/** A run tool's output, whether or not a busy machine made the command outlive the grace period. */
export async function run(caller: Caller, args: string | Record<string, unknown>, tool = 'run_shell') {
  const { output } = await caller.call(tool, typeof args === 'string' ? { command: args } : args);
  return output.execution_state === 'pending' ? ended(caller, output.job_id) : output;
}

/** Follows `read_job_log`'s continuations to the end. */
export async function wholeLog(caller: Caller, args: Record<string, unknown>) {
  let text = '';
  for (let next = args; next;) {
    const page = await caller.ok('read_job_log', next);
    text += page.text;
    next = page.continuation?.arguments;
  }
  return text;
}

export const sequence = (count: number) => Array.from({ length: count }, (_, at) => `${at + 1}\n`).join('');
