import { createHash } from 'node:crypto';

export const sha256 = (content: string | Uint8Array) => createHash('sha256').update(content).digest('hex');

/** "line 1", "line 2" and so on, each with its line end. */
export const numbered = (count: number, word = 'line') =>
  Array.from({ length: count }, (_, at) => `${word} ${at + 1}\n`).join('');
