import { isUtf8 } from 'node:buffer';

/**
 * A path with one character for each of its bytes. A file name need not be UTF-8, and decoding one that is not would
 * lose the file, so paths stay in this form until they are shown.
 */
export type RawPath = string;

const ASCII = /^[ -~]*$/;
const PATHS_PER_COMMAND = 500;

/** The fields of NUL-terminated output. */
export function fields(output: Buffer): RawPath[] {
  return output.toString('latin1').split('\0').slice(0, -1);
}

export function nulTerminated(lines: RawPath[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(''), 'latin1');
}

export function shown(path: RawPath): string {
  return ASCII.test(path) ? path : Buffer.from(path, 'latin1').toString();
}

export function raw(path: string): RawPath {
  return ASCII.test(path) ? path : Buffer.from(path).toString('latin1');
}

/** Whether `shown` loses nothing, so that the path can be an argument or a working directory. */
export function isSpellable(path: RawPath): boolean {
  return isUtf8(Buffer.from(path, 'latin1'));
}

export function onDisk(root: string, path: RawPath): string | Buffer {
  return ASCII.test(path) ? `${root}/${path}` : Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
}

/** The paths in groups that each fit on a command line. */
export function* perCommand(paths: RawPath[]): Generator<RawPath[]> {
  for (let at = 0; at < paths.length; at += PATHS_PER_COMMAND) yield paths.slice(at, at + PATHS_PER_COMMAND);
}

/** The run options for a command that is given `pathspecs`. */
export const BY_MAGIC = { env: { GIT_LITERAL_PATHSPECS: '0' } };

/** Pathspecs for these paths. An argument cannot carry bytes that are not UTF-8, so there each matches any byte. */
export function pathspecs(paths: RawPath[]): string[] {
  return paths.map((path) =>
    isSpellable(path) ? `:(literal)${shown(path)}` : `:(glob)${path.replace(/[\x80-\xff*?[\\]/g, '?')}`,
  );
}
