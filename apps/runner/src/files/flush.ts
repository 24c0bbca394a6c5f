import { ignoring } from '@farhand/protocol';
import { fdatasync, fsync, withDescriptor } from './quick-fs.js';

/** Some network and FUSE file systems cannot flush a folder. */
const ifUnsupported = ignoring('EINVAL', 'ENOTSUP');

/** Flushes a file, or a folder's list of names, to the disk. */
export function flush(path: string): Promise<void> {
  return withDescriptor(path, 'r', (fd) => fsync(fd).catch(ifUnsupported));
}

/** Flushes a file's bytes and size, but not its times. That is one write to the disk if the size is as it was. */
export function flushData(fd: number): Promise<void> {
  return fdatasync(fd).catch(ifUnsupported);
}
