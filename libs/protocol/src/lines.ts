import type { Readable } from 'node:stream';

/** For JSON Lines. From Node 24, `readline` also ends a line at U+2028 and U+2029, which JSON leaves in its strings. */
export async function* linesOf(stream: Readable): AsyncGenerator<string, undefined> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    yield* lines;
  }
  if (rest) yield rest;
}
