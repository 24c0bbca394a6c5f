import type { Readable } from 'node:stream';

/** Bytes, or a function that opens them as a stream, which is called when their turn comes. */
export type Content = Uint8Array | (() => Readable | Promise<Readable>);

interface Step {
  /** Relative to the project's root, with `/`. It is taken literally: a link in it is refused, never followed. */
  path: string;
  /** The `stampOf` what the caller saw there, or `null` for nothing. The commit fails if that no longer holds. */
  seen?: string | null;
  /** Only undo sets this, for what a command changed: the path may be a secret or in a Git directory, wherever that is. */
  restores?: boolean;
}

export interface WriteStep extends Step {
  kind: 'write';
  content: Content;
  /** The hash of the content that was `seen`. With it, what another program appends during the commit is kept. */
  replaces?: string;
  /** Permission bits. Default: those of the file replaced, or what the umask gives a new one. */
  mode?: number;
  /** Sets or clears the executable bits alone, as Git does. */
  executable?: boolean;
  /** Keeps the inode, so that the file's other hard links change too. */
  inPlace?: boolean;
}

/** The steps of a transaction have no order, and each path appears in at most one. Folders are made as needed. */
export type FileStep =
  | WriteStep
  | (Step & { kind: 'link'; target: string })
  // The file at `source`, in the runner's data folder, gets this name too. It is never read, so it may be of any size.
  | (Step & { kind: 'adopt'; source: string; mode?: number })
  | (Step & { kind: 'delete' })
  | (Step & { kind: 'rename'; to: string });

export interface CommitOptions {
  /** Project-relative folders to remove afterwards if they are empty. */
  prune?: string[];
  /** Modes to set in place, by project-relative path. A folder's ends with a slash, and it is made if need be. */
  modes?: ReadonlyMap<string, number>;
  record?: Addition;
}

/** Bytes for the end of one of the runner's own logs, which are added with the steps or not at all. */
export interface Addition {
  /** Absolute. The file exists, and its reader ignores an addition that is cut short. */
  path: string;
  /** The text that the file begins with, which tells it from any later file of that name. */
  head: string;
  /** Its size. */
  at: number;
  content: Buffer;
  /** Files and folders that it refers to, which must be on the disk before it is. */
  unflushed: string[];
}

export function pathsOfStep(step: FileStep): string[] {
  return step.kind === 'rename' ? [step.path, step.to] : [step.path];
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function withExecutable(mode: number, executable: boolean | undefined): number {
  if (executable === undefined || executable === ((mode & 0o100) !== 0)) return mode;
  return executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
}
