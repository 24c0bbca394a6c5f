// A supervisor outlives its runner and so can meet a newer one. These shapes may gain fields, and never lose any.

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
  /** Whether `argv` starts with a program that leads into the sandbox, and must stay to report the command's end. */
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
