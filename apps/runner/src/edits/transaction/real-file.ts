import { type Stats, closeSync, constants, existsSync, fstatSync, openSync, readlinkSync, realpathSync } from 'node:fs';

const HAS_PROC = existsSync('/proc/self/fd');

export interface RealFile {
  fd: number;
  stats: Stats;
  /** A name for the open file, which no later change to the project can lead elsewhere where there is a `/proc`. */
  source: string;
}

/**
 * Runs `use` on the regular file at a real path. A running command can swap any folder of that path for a link, so
 * it asks where the file is only once it is open. Anything else fails as a missing file does.
 */
export async function withRealFile<Result>(
  path: string,
  use: (file: RealFile) => Result | Promise<Result>,
): Promise<Result> {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
  try {
    const [stats, source] = [fstatSync(fd), HAS_PROC ? `/proc/self/fd/${fd}` : path];
    if (!stats.isFile() || (HAS_PROC ? readlinkSync(source) : realpathSync(path)) !== path)
      throw Object.assign(new Error('The file is no longer at its path.'), { code: 'ENOENT' });
    return await use({ fd, stats, source });
  } finally {
    closeSync(fd);
  }
}
