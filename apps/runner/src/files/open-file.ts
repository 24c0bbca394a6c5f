import { DomainError, clip } from '@farhand/protocol';
import { type BigIntStats, constants } from 'node:fs';
import { close, fstat, open, read, stat } from './quick-fs.js';

const SETTLED_MS = 2000;

/** A file, or bytes in memory that stand for one. */
export interface ByteSource {
  readonly stats: Pick<BigIntStats, 'size'>;
  read(position: number, length: number): Promise<Buffer>;
}

export class OpenFile {
  constructor(
    readonly fd: number,
    /** As it was when opened. */
    readonly stats: BigIntStats,
  ) {}

  /** Fewer bytes at the file's end. With `into`, they are a part of that buffer. */
  read(position: number, length: number, into = Buffer.allocUnsafe(length)): Promise<Buffer> {
    return read(this.fd, into, position);
  }

  /** A network disk may give less than was asked before the end. */
  async readAll(): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(Number(this.stats.size));
    let filled = 0;
    while (filled < bytes.length) {
      const { length } = await read(this.fd, bytes.subarray(filled), filled);
      if (length === 0) break;
      filled += length;
    }
    return bytes.subarray(0, filled);
  }

  statsNow(): Promise<BigIntStats> {
    return fstat(this.fd);
  }

  async versionNow(): Promise<string> {
    return versionOf(await this.statsNow());
  }
}

/** Runs `use` on a regular file. Anything else is refused unopened: a FIFO would hang, and a device may react. */
export async function withFile<Result>(
  real: string,
  path: string,
  use: (file: OpenFile) => Promise<Result>,
): Promise<Result> {
  requireRegular(await stat(real), path);
  // The flags and the second look cover a file that is swapped for something else in between.
  const fd = await open(real, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const stats = await fstat(fd);
    requireRegular(stats, path);
    return await use(new OpenFile(fd, stats));
  } finally {
    await close(fd);
  }
}

export function requireRegular(stats: BigIntStats, path: string): void {
  if (stats.isFile()) return;
  const name = clip(path, 200);
  throw stats.isDirectory()
    ? new DomainError('not_file', `${name} is a folder.`, 'Name a file; list_project_files shows what it holds.')
    : new DomainError('not_file', `${name} is a pipe, socket or device.`, 'Name a regular file.');
}

/** Replacing a file needs no right to write it, but whoever took that right away meant it. */
export function requireUnlocked(mode: number, path: string): void {
  if ((mode & 0o222) !== 0) return;
  const next = 'It may be generated or locked on purpose. If not, chmod +w it first.';
  throw new DomainError('read_only_file', `${clip(path, 200)} is read-only.`, next);
}

/** Differs once a file has been written to, replaced or given another mode. */
export function stampOf({ dev, ino, size, mtimeNs, mode }: BigIntStats): string {
  return [dev, ino, size, mtimeNs, mode].join(':');
}

/** As `stampOf`, but it also differs once a writer has put the old timestamp back, or the file has gained a name. */
export function versionOf(stats: BigIntStats): string {
  return `${stampOf(stats)}:${stats.ctimeNs}`;
}

/** File times are coarse, so a version stands for its content only once the file has been still for a while. */
export function isSettled({ ctimeMs }: BigIntStats): boolean {
  return Date.now() - Number(ctimeMs) > SETTLED_MS;
}
