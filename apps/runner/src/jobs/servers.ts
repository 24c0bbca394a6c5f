import { readFile, readdir, readlink } from 'node:fs/promises';
import { uptime } from 'node:os';
import { isWithin } from '../files/is-within.js';

/** Linux gives every program these, whatever the kernel's own rate. */
const TICKS_PER_SECOND = 100;
const LISTENING = /^\s*\d+: \S+ \S+ 0A (?:\S+\s+){5}(\d+)/gm;

interface Server {
  /** The process that leads its session, which for a job is the job's first. */
  leader: number;
  startedAt: number;
}

/** The processes that work in a folder and listen on a port, confined or not. Nothing where the system has no `/proc`. */
export async function serversIn(root: string): Promise<Server[] | undefined> {
  if (process.platform !== 'linux') return undefined;
  const bootedAt = Date.now() - uptime() * 1000;
  const servers: Server[] = [];
  for (const pid of (await readdir('/proc')).filter((name) => /^\d/.test(name))) {
    try {
      if (!isWithin(root, await readlink(`/proc/${pid}/cwd`)) || !(await listens(pid))) continue;
      const stat = await readFile(`/proc/${pid}/stat`, 'utf8');
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      servers.push({ leader: Number(fields[3]), startedAt: bootedAt + (Number(fields[19]) * 1000) / TICKS_PER_SECOND });
    } catch {
      // It has ended, or is another user's.
    }
  }
  return servers;
}

async function listens(pid: string): Promise<boolean> {
  const descriptors = await readdir(`/proc/${pid}/fd`);
  const open = new Set(await Promise.all(descriptors.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => ''))));
  const tables = await Promise.all(
    ['tcp', 'tcp6'].map((name) => readFile(`/proc/${pid}/net/${name}`, 'utf8').catch(() => '')),
  );
  return [...tables.join('\n').matchAll(LISTENING)].some(([, inode = '']) => open.has(`socket:[${inode}]`));
}
