import type { Readable } from 'node:stream';

const MAX_LINE_LENGTH = 1024 * 1024;

/** A stream's lines, a chunk's worth at a time. Unlike `readline`, it breaks an endless line instead of holding it. */
export async function* lineBatches(stream: Readable): AsyncGenerator<string[]> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8') as AsyncIterable<string>) {
    const lines = chunk.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    if (rest.length > MAX_LINE_LENGTH) {
      lines.push(rest);
      rest = '';
    }
    yield lines;
  }
  if (rest) yield [rest];
}
