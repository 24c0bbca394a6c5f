// A supervisor outlives its runner and so can meet a newer one. These shapes may gain fields, and never lose any.
import type { Socket } from 'node:net';
import { createInterface } from 'node:readline';

/** In the supervisor's working folder, which a confined command cannot see. */
export const SOCKET_NAME = 'supervisor.sock';

export interface Launch {
  /** The job's folder. */
  dir: string;
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** Masked before they reach the disk. */
  secrets: string[];
  stdin: 'closed' | 'file' | 'interactive';
  /** Whether `argv` starts with the sandbox's program, whose end kills all that is inside it. */
  sandboxed: boolean;
  timeoutMs: number;
  maxLogBytes: number;
}

export interface Exit {
  endedAt: number;
  code?: number;
  signal?: string;
  /** Why the supervisor ended it. */
  cause?: 'stopped' | 'timed_out';
  /** Why it did not start or, if it has a code, why output is missing. */
  problem?: string;
  leftRunning?: boolean;
}

/** Each is safe to send twice. `feed` passes on the job's input file as far as `upTo`. */
export type Instruction =
  | { type: 'start'; id: string; launch: Launch }
  | { type: 'stop'; id: string }
  | { type: 'feed'; id: string; upTo: number; close: boolean };

export type Report =
  | { type: 'hello'; running: string[] }
  | { type: 'started'; id: string; at: number }
  | { type: 'printed'; id: string }
  | { type: 'fed'; id: string; upTo: number }
  | { type: 'ended'; id: string; exit: Exit };

export function send(socket: Socket, message: Instruction | Report): void {
  // From Node 24, `readline` ends a line at these two as well.
  const line = JSON.stringify(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
  socket.write(`${line}\n`);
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
