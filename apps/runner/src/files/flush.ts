import { ignoring } from '@farhand/protocol';
import { close, fsync, open } from './quick-fs.js';

/** Flushes a file, or a folder's list of names, to the disk. */
export async function flush(path: string): Promise<void> {
  const fd = await open(path, 'r');
  // Some network and FUSE file systems cannot flush a folder.
  await fsync(fd)
    .catch(ignoring('EINVAL', 'ENOTSUP'))
    .finally(() => close(fd));
}
