import { execFile } from 'node:child_process';
import { constants, openSync, rmSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** Starting `mkfifo` takes as long as a short command does, so one run serves several. */
const MADE_AT_ONCE = 16;

interface OutputPipe {
  reader: Socket;
  /** The descriptor for the command. Close it once the command has its copy. */
  writer: number;
}

/** Open at both ends, and with no name left by which anything else could reach them. */
const spare: { reader: number; writer: number }[] = [];

/** Real pipes. Node's own are sockets, on which a script's `> /dev/stderr` fails. */
export async function outputPipes(dir: string): Promise<Record<'stdout' | 'stderr', OutputPipe>> {
  return { stdout: await take(dir), stderr: await take(dir) };
}

async function take(dir: string): Promise<OutputPipe> {
  for (;;) {
    const pipe = spare.pop();
    if (pipe) return { reader: new Socket({ fd: pipe.reader, readable: true, writable: false }), writer: pipe.writer };
    await makeSome(dir);
  }
}

async function makeSome(dir: string): Promise<void> {
  const paths = Array.from({ length: MADE_AT_ONCE }, (_, at) => join(dir, `${at}.pipe`));
  try {
    await promisify(execFile)('mkfifo', paths);
    for (const path of paths) {
      const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      spare.push({ reader, writer: openSync(path, constants.O_WRONLY) });
    }
  } finally {
    for (const path of paths) rmSync(path, { force: true });
  }
}
