import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { onDisk } from '../git/raw-path.js';
import type { SurveyedFile } from './survey.js';

const MARK = '[Farhand keeps no copy of this file: ';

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
  return content.length < 200 && content.toString().startsWith(MARK);
}
