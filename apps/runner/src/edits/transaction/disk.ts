import { ignoring } from '@farhand/protocol';
import { createHash } from 'node:crypto';
import { type BigIntStats, constants, createReadStream } from 'node:fs';
import { open as openHandle, readlink, symlink, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  chmod,
  copyFile,
  fchmod,
  fchown,
  fsync,
  lstat,
  realpath,
  withDescriptor,
  write,
} from '../../files/quick-fs.js';

interface Attributes {
  mode: number;
  uid?: number;
  gid?: number;
}

/** A name that is too long, or lies beyond a loop of links, has nothing there either. */
export const ifAbsent = ignoring('ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP');

export function statEntry(path: string): Promise<BigIntStats | undefined> {
  return lstat(path).catch(ifAbsent);
}

export function attributesOf({ mode, uid, gid }: BigIntStats): Required<Attributes> {
  return { mode: Number(mode) & 0o7777, uid: Number(uid), gid: Number(gid) };
}

/** Whether a path is reached without passing through a link. */
export async function hasRealParent(path: string): Promise<boolean> {
  return (await realpath(dirname(path)).catch(ifAbsent)) === dirname(path);
}

/** Of the whole file, or of its first `size` bytes. */
export async function sha256Of(path: string, size = Infinity): Promise<string> {
  const hash = createHash('sha256');
  if (size > 0) for await (const chunk of createReadStream(path, { end: size - 1 })) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** Copies a file or a link to a new name, durably. */
export async function duplicate(from: string, to: string, attributes: Attributes): Promise<void> {
  const source = await lstat(from);
  if (source.isSymbolicLink()) return symlink(await readlink(from, 'buffer'), to);
  await copyFile(from, to, source.size);
  await withDescriptor(to, 'r', (fd) => finish(fd, attributes));
}

/** Makes a file at a name that is free, durably. */
export function create(path: string, content: Uint8Array, attributes: Attributes): Promise<void> {
  return withDescriptor(path, 'wx', async (fd) => {
    await write(fd, content, 0);
    await finish(fd, attributes);
  });
}

async function finish(fd: number, { mode, uid = -1, gid = -1 }: Attributes): Promise<void> {
  // The owner comes first, because changing it clears the setuid bit.
  await fchown(fd, uid, gid).catch(ignoring('EPERM', 'EINVAL', 'ENOTSUP'));
  // FAT and some network disks have neither owners nor modes.
  await fchmod(fd, mode).catch(ignoring('EPERM', 'ENOTSUP'));
  await fsync(fd);
}

/** Gives a file the content of another without changing its inode. */
export async function overwrite(from: string, to: string, mode: number): Promise<void> {
  const { mode: present } = await lstat(to);
  // Its owner may have made a secret file read-only.
  if ((present & 0o200n) === 0n) await chmod(to, (Number(present) & 0o7777) | 0o200);
  const handle = await openHandle(to, constants.O_WRONLY | constants.O_TRUNC | constants.O_NOFOLLOW);
  try {
    await writeFile(handle, createReadStream(from));
    if (((await handle.stat()).mode & 0o7777) !== mode) await handle.chmod(mode);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
