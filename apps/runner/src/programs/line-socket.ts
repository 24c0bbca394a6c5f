// JSON a line over a Unix socket, by which the runner talks to the processes that outlive it.
import { once } from 'node:events';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { type Socket, connect } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';

/** macOS allows 103 bytes, Linux 107. */
const MAX_PATH_BYTES = 100;

export function asLine(message: object): string {
  // From Node 24, `readline` ends a line at these two as well.
  return `${JSON.stringify(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029')}\n`;
}

export function send(socket: Socket, message: object): void {
  socket.write(asLine(message));
}

/** Hears a message a line. A peer that is killed in mid-line has said nothing. */
export function listen(socket: Socket, hear: (message: unknown) => void): void {
  const hangUp = (): void => void socket.destroy();
  socket.on('error', hangUp);
  createInterface(socket)
    .on('error', hangUp)
    .on('line', (line) => {
      let message: unknown;
      try {
        message = JSON.parse(line);
      } catch {
        hangUp();
        return;
      }
      hear(message);
    });
}

/** Nothing if nobody listens. A path that is too long for a socket is reached through a short link. */
export async function dial(path: string): Promise<Socket | undefined> {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    const shortcut = await mkdtemp('/tmp/farhand-');
    try {
      await symlink(dirname(path), join(shortcut, 'to'));
      return await dial(join(shortcut, 'to', basename(path)));
    } finally {
      await rm(shortcut, { recursive: true });
    }
  }
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return socket;
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes(code)) return undefined;
    throw error;
  }
}
