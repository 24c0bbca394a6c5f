import { readFile, readdir, readlink } from 'node:fs/promises';
import { uptime } from 'node:os';
import { isWithin } from '../files/is-within.js';

/** Linux gives every program these, whatever the kernel's own rate. */
const TICKS_PER_SECOND = 100;
const LISTENING = /^\s*\d+: \w+:(\w+) \S+ 0A (?:\S+\s+){5}(\d+)/gm;

interface Server {
  /** The processes that lead its session and those of its ancestors. A job's first process is among them. */
  leaders: number[];
  ports: number[];
  startedAt: number;
}

/** The processes that work in a folder and listen on a port, confined or not. Nothing where the system has no `/proc`. */
export async function serversIn(root: string): Promise<Server[] | undefined> {
  if (process.platform !== 'linux') return undefined;
  const bootedAt = Date.now() - uptime() * 1000;
  const servers: Server[] = [];
  for (const pid of (await readdir('/proc')).filter((name) => /^\d/.test(name))) {
    try {
      const ports = isWithin(root, await readlink(`/proc/${pid}/cwd`)) ? await portsOf(pid) : [];
      if (ports.length === 0) continue;
      const fields = await statOf(pid);
      const startedAt = bootedAt + (Number(fields[19]) * 1000) / TICKS_PER_SECOND;
      servers.push({ leaders: await leadersOver(fields), ports, startedAt });
    } catch {
      // It has ended, or is another user's.
    }
  }
  return servers;
}

/** For a system that does not show who listens: the ports of the local addresses that a program printed. */
export function portsIn(output: string): number[] {
  const addresses = output.matchAll(/http:\/\/(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d{2,5})/g);
  return Array.from(addresses, ([, port]) => Number(port));
}

/** The fields that follow the program's name, which may itself hold spaces and brackets. */
async function statOf(pid: string): Promise<string[]> {
  const stat = await readFile(`/proc/${pid}/stat`, 'utf8');
  return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
}

/** A program in a terminal has a session of its own, below the job's. */
async function leadersOver([, parent = '0', , session]: string[]): Promise<number[]> {
  const above = await statOf(parent).catch(() => undefined);
  return [Number(session), ...(above ? await leadersOver(above) : [])];
}

async function portsOf(pid: string): Promise<number[]> {
  const descriptors = await readdir(`/proc/${pid}/fd`);
  const open = new Set(await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => ''))));
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/${pid}/net/${name}`, 'utf8').catch(() => '')),
  );
  return [...tables.join('\n').matchAll(LISTENING)].flatMap(([, port = '', inode = '']) =>
    open.has(`socket:[${inode}]`) ? parseInt(port, 16) : [],
  );
}
