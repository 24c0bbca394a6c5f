import { execFile } from 'node:child_process';
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

export interface OutputPipe {
  reader: Socket;
  /** The descriptor for the command. Close it once the command has its copy. */
  writer: number;
}

/** Real pipes. Node's own are sockets, on which a script's `> /dev/stderr` fails. */
export async function outputPipes(dir: string): Promise<Record<'stdout' | 'stderr', OutputPipe>> {
  const paths = [join(dir, 'stdout.pipe'), join(dir, 'stderr.pipe')] as const;
  try {
    await promisify(execFile)('mkfifo', paths);
    return { stdout: open(paths[0]), stderr: open(paths[1]) };
  } finally {
    for (const path of paths) rmSync(path, { force: true });
  }
}

function open(path: string): OutputPipe {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, constants.O_WRONLY);
  return { reader: new Socket({ fd, readable: true, writable: false }), writer };
}
