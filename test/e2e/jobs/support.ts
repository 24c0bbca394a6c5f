import { expect } from '@jest/globals';
import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Caller } from '../../support/caller.js';
import { eventually } from '../../support/eventually.js';

/** Shell text that waits until the test creates this file. */
export const until = (file: string) => `until [ -e ${file} ]; do sleep 0.05; done`;

export const appears = (dir: string, file: string) => eventually(() => expect(existsSync(join(dir, file))).toBe(true));

/** The machine's id of the process that works in this folder and passes the test, or 0 if none lives. */
function processIn(dir: string, test: (proc: string) => boolean) {
  const matches = (id: string) => {
    try {
      return readlinkSync(`/proc/${id}/cwd`) === dir && test(`/proc/${id}`);
    } catch {
      return false;
    }
  };
  return Number(readdirSync('/proc').find((id) => /^\d/.test(id) && matches(id)) ?? 0);
}

/** The process whose id a command wrote to this file. On Linux the sandbox has ids of its own. */
export const pidIn = (dir: string, file: string) =>
  eventually(() => {
    const text = readFileSync(join(dir, file), 'utf8');
    expect(text).toMatch(/^\d+\n$/);
    if (process.platform !== 'linux') return Number(text);
    const inside = new RegExp(`^NSpid:.*\\t${text}`, 'm');
    const pid = processIn(dir, (proc) => inside.test(readFileSync(`${proc}/status`, 'utf8')));
    expect(pid).not.toBe(0);
    return pid;
  });

/** The supervisor of the job that a process belongs to. */
export function supervisorOf(pid: number): number {
  const [parent, ...words] = execFileSync('ps', ['-ww', '-o', 'ppid=,args=', '-p', String(pid)], { encoding: 'utf8' })
    .trim()
    .split(/\s+/);
  return words.at(-1)?.endsWith('supervisor/main.js') ? pid : supervisorOf(Number(parent));
}

export function isAlive(pid: number) {
  try {
    return !execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}

/** The command lines on this machine that hold each of these texts. */
export const processesWith = (...texts: string[]) =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8', maxBuffer: Infinity })
    .split('\n')
    .filter((line) => texts.every((text) => line.includes(text)));

/** A long sleep that `processesWith` tells from any other, even if it was ended before it could write its id. */
export const markedSleep = () => `sleep 600.${randomInt(1e8, 1e9)}`;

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
