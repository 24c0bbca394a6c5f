import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';

const LISTENING = '0A';
/** About a line. The kernel fills what it is offered, and it is slow to walk the connections, which come last. */
const READ_BYTES = 150;
/** A machine without IPv6 lacks its tables. */
const FAMILIES = existsSync('/proc/net/tcp6') ? ['', '6'] : [''];

/** By the kernel's spelling of an address on a little-endian machine, the loopback addresses that reach it. */
const REACHED_BY: Record<string, string[]> = {
  '00000000': ['127.0.0.1'],
  '0100007F': ['127.0.0.1'],
  '00000000000000000000000000000000': ['127.0.0.1', '::1'],
  '00000000000000000000000001000000': ['::1'],
  '0000000000000000FFFF00000100007F': ['127.0.0.1'],
};

export interface Listener {
  host: string;
  port: number;
}

/** What answers on loopback in a process's network. */
export function listenersOf(pid: number): Listener[] {
  return FAMILIES.flatMap((family) => listenersIn(`/proc/${pid}/net/tcp${family}`, socketsOf(pid, family)));
}

/** Text that changes with the number of sockets in a process's network, and costs little to get. */
export function socketCount(pid: number): string {
  return FAMILIES.map((family) => socketsOf(pid, family)).join();
}

function socketsOf(pid: number, family: string): number {
  return Number(/TCP6?: inuse (\d+)/.exec(readFileSync(`/proc/${pid}/net/sockstat${family}`, 'latin1'))?.[1]);
}

/** It stops at the last socket, since the kernel takes milliseconds to find that there are no more. */
function listenersIn(table: string, sockets: number): Listener[] {
  const listeners: Listener[] = [];
  let left = sockets;
  for (const line of left === 0 ? [] : linesOf(table)) {
    const [, address, port = '', state] = /^ *\d+: (\w+):(\w+) \S+ (\w+)/.exec(line) ?? [];
    if (address === undefined) continue;
    if (state !== LISTENING) break;
    for (const host of REACHED_BY[address] ?? []) listeners.push({ host, port: parseInt(port, 16) });
    if (--left === 0) break;
  }
  return listeners;
}

function* linesOf(path: string): Generator<string> {
  const descriptor = openSync(path, 'r');
  const buffer = Buffer.alloc(READ_BYTES);
  try {
    for (let rest = '', bytes; (bytes = readSync(descriptor, buffer)) > 0;) {
      const lines = (rest + buffer.toString('latin1', 0, bytes)).split('\n');
      rest = lines.pop() ?? '';
      yield* lines;
    }
  } finally {
    closeSync(descriptor);
  }
}
