import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { setImmediate as yieldTurn, setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const TERM_GRACE_MS = 3000;
/** A process that is stuck in the kernel outlasts even KILL. */
const KILL_PATIENCE_MS = 5000;
const POLL_MS = 50;

/** Process ids are reused, but never with the same time of birth. */
export interface ProcessIdentity {
  pid: number;
  born: string;
}

interface ProcessEntry extends ProcessIdentity {
  parent: number;
  /** The session on Linux, the process group elsewhere. A job's first process leads both. */
  leader: number;
  zombie: boolean;
}

export async function identify(pid: number): Promise<ProcessIdentity | undefined> {
  const [entry] = process.platform === 'linux' ? fromProc(pid, bootId()) : await fromPs('-p', String(pid));
  return entry && { pid, born: entry.born };
}

/**
 * Ends a process, its session and all their descendants: TERM, then KILL for what remains. `spareLeader` keeps the
 * TERM from a wrapper that would answer it by ending before the rest.
 */
export async function endTree(leader: ProcessIdentity, { spareLeader = false } = {}): Promise<void> {
  const killAt = performance.now() + TERM_GRACE_MS;
  let members = membersOf(leader, [], await processTable());
  for (const { pid } of members) if (!spareLeader || pid !== leader.pid) signal(pid, 'SIGTERM');
  while (members.length > 0 && performance.now() < killAt + KILL_PATIENCE_MS) {
    await sleep(POLL_MS);
    members = membersOf(leader, members, await processTable());
    if (performance.now() >= killAt) for (const { pid } of members) signal(pid, 'SIGKILL');
  }
}

/** `known` holds members seen earlier, which may have lost their parent and left the session since. */
function membersOf(leader: ProcessIdentity, known: ProcessIdentity[], table: ProcessEntry[]): ProcessEntry[] {
  const births = new Map(known.map(({ pid, born }) => [pid, born]));
  const reused = table.some(({ pid, born }) => pid === leader.pid && born !== leader.born);
  const members = new Set(
    table.filter((entry) => births.get(entry.pid) === entry.born || (!reused && entry.leader === leader.pid)),
  );
  for (const { pid } of members) for (const entry of table) if (entry.parent === pid) members.add(entry);
  return [...members].filter(({ zombie }) => !zombie);
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended, or it belongs to another account, as under sudo.
  }
}

async function processTable(): Promise<ProcessEntry[]> {
  if (process.platform !== 'linux') return fromPs('-A');
  const boot = bootId();
  const table: ProcessEntry[] = [];
  for (const [index, pid] of (await readdir('/proc')).map(Number).filter(Boolean).entries()) {
    table.push(...fromProc(pid, boot));
    if (index % 256 === 255) await yieldTurn();
  }
  return table;
}

function bootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').trim();
}

function fromProc(pid: number, boot: string): ProcessEntry[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
  } catch {
    return [];
  }
  // proc(5): these follow the program's name, which may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, , session] = fields;
  const born = `${boot} ${fields[19] ?? ''}`;
  return [{ pid, born, parent: Number(parent), leader: Number(session), zombie: state === 'Z' }];
}

async function fromPs(...selection: string[]): Promise<ProcessEntry[]> {
  const columns = ['pid=', 'ppid=', 'pgid=', 'state=', 'lstart='].flatMap((column) => ['-o', column]);
  const options = { env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: Infinity };
  // ps fails when it selects nothing.
  const { stdout } = await promisify(execFile)('/bin/ps', [...selection, ...columns], options).catch(() => ({
    stdout: '',
  }));
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +(\S+) +(.+?) *$/gm)].map(
    ([, pid, parent, group, state = '', born = '']) => ({
      pid: Number(pid),
      born,
      parent: Number(parent),
      leader: Number(group),
      zombie: state.startsWith('Z'),
    }),
  );
}
