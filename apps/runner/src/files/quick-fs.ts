// File calls for the paths that every read and edit takes. One on a name or a small file takes microseconds, and the
// trip to libuv's threads ten times that, so these run on the spot. Flushes and large transfers still take the trip.
import * as fs from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';

const SMALL_BYTES = 256 * 1024;
/** So that a long batch or a slow disk does not keep the link and other calls waiting. */
const TURN_MS = 5;

let spentMs = 0;

function quick<Args extends unknown[], Result>(call: (...args: Args) => Result): (...args: Args) => Promise<Result> {
  return async (...args) => {
    if (spentMs > TURN_MS) {
      await setImmediate();
      spentMs = 0;
    }
    const began = performance.now();
    try {
      return call(...args);
    } finally {
      spentMs += performance.now() - began;
    }
  };
}

export const access = quick(fs.accessSync);
export const chmod = quick(fs.chmodSync);
export const close = quick(fs.closeSync);
export const fchmod = quick(fs.fchmodSync);
export const fchown = quick(fs.fchownSync);
export const ftruncate = quick(fs.ftruncateSync);
export const fstat = quick((fd: number) => fs.fstatSync(fd, { bigint: true }));
export const link = quick(fs.linkSync);
export const lstat = quick((path: string) => fs.lstatSync(path, { bigint: true }));
export const mkdir = quick(fs.mkdirSync);
export const open = quick(fs.openSync);
export const readdir = quick((path: string) => fs.readdirSync(path));
export const realpath = quick((path: string) => fs.realpathSync.native(path));
export const rename = quick(fs.renameSync);
export const rmdir = quick(fs.rmdirSync);
export const stat = quick((path: string) => fs.statSync(path, { bigint: true }));
export const unlink = quick(fs.unlinkSync);
export const fsync = promisify(fs.fsync);
export const fdatasync = promisify(fs.fdatasync);

const readSmall = quick((fd: number, into: Buffer, position: number) => fs.readSync(fd, into, { position }));
const readLarge = promisify(fs.read);
const writePart = quick((fd: number, bytes: Uint8Array, at: number) => fs.writeSync(fd, bytes, 0, bytes.length, at));
const writeSmall = quick(fs.writeFileSync);
const copySmall = quick(fs.copyFileSync);

/** The part of `into` that was filled. */
export async function read(fd: number, into: Buffer, position: number): Promise<Buffer> {
  if (into.length <= SMALL_BYTES) return into.subarray(0, await readSmall(fd, into, position));
  return into.subarray(0, (await readLarge(fd, into, 0, into.length, position)).bytesRead);
}

export async function write(fd: number, bytes: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < bytes.length;)
    done += await writePart(fd, bytes.subarray(done, done + SMALL_BYTES), position + done);
}

/** Runs `use` on one of the runner's own files. One that it makes is private. */
export async function withDescriptor<Result>(
  path: string,
  flags: fs.OpenMode,
  use: (fd: number) => Promise<Result>,
): Promise<Result> {
  const fd = await open(path, flags, 0o600);
  try {
    return await use(fd);
  } finally {
    await close(fd);
  }
}

export function writeFile(path: string, content: string | Uint8Array): Promise<void> {
  return content.length <= SMALL_BYTES ? writeSmall(path, content) : fs.promises.writeFile(path, content);
}

/** To a name that is free, sharing the blocks where the disk can. */
export function copyFile(from: string, to: string, size: bigint): Promise<void> {
  const flags = fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE;
  return (size <= SMALL_BYTES ? copySmall : fs.promises.copyFile)(from, to, flags);
}

/** For the runner's own records. */
export const readRecord = quick((path: string) => fs.readFileSync(path, 'utf8'));
