import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { onDisk } from '../git/raw-path.js';
import { ObjectStore } from './object-store.js';
import type { SurveyedFile } from './survey.js';

const MARK = '[Farhand keeps no copy of this file: ';
const MAX_BYTES = 200;

/** The line that a snapshot holds for a file too large or unreadable. It changes when the file does. */
export async function standInFor(
  root: string,
  { path, stats, readable }: SurveyedFile,
  signal: AbortSignal,
): Promise<string> {
  if (!readable) return `${MARK}unreadable, ${stats.size} bytes, modified at ${stats.mtimeMs}]\n`;
  const hash = createHash('sha256');
  const file = await open(onDisk(root, path), constants.O_RDONLY | constants.O_NOFOLLOW);
  await pipeline(file.createReadStream({ highWaterMark: 1024 * 1024 }), hash, { signal });
  return `${MARK}${stats.size} bytes, SHA-256 ${hash.digest('hex')}]\n`;
}

export function isStandIn(content: Buffer): boolean {
  return content.length < MAX_BYTES && content.toString().startsWith(MARK);
}

/** What a stand-in says of a file that could be read. */
export function standsFor(content: Buffer): { size: number; sha256: string } | undefined {
  const [, size, sha256] = (isStandIn(content) && /(\d+) bytes, SHA-256 (\w+)/.exec(content.toString())) || [];
  return sha256 === undefined ? undefined : { size: Number(size), sha256 };
}

/** Those of the blobs that are no copy of a file. */
export async function standInsAmong(objects: ObjectStore, ids: string[]): Promise<Set<string>> {
  const small = [...(await objects.sizes(ids))].flatMap(([id, size]) => (size < MAX_BYTES ? id : []));
  return new Set([...(await objects.read(small))].flatMap(([id, content]) => (isStandIn(content) ? id : [])));
}
