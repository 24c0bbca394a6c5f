import { MAX_DOCUMENT_BYTES } from './limits.js';

/**
 * Calls `giveUp` when a stream inflates past what a whole document may have, which is seconds before the memory cap
 * would end the process. An error would not do: PDF.js then starts again with an inflater of its own.
 */
export function limitInflation(giveUp: () => void): void {
  const Inflater = DecompressionStream;
  function Limited(format: 'deflate'): Pick<DecompressionStream, 'readable' | 'writable'> {
    const { readable, writable } = new Inflater(format);
    let bytes = 0;
    const counter = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>({
      transform(chunk, controller): void {
        bytes += chunk.length;
        if (bytes > MAX_DOCUMENT_BYTES) giveUp();
        else controller.enqueue(chunk);
      },
    });
    return { readable: readable.pipeThrough(counter), writable };
  }
  Object.assign(globalThis, { DecompressionStream: Limited });
}
