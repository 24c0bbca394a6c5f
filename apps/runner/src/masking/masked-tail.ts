import type { Readable } from 'node:stream';
import { fromCharacterStart } from '../files/bytes.js';
import { Masker } from './masker.js';
import type { Masks } from './masks.js';

const KEPT_BYTES = 2000;

/** The last that a program has said. It is masked before it is cut, since half a secret cannot be recognised. */
export class MaskedTail {
  private bytes = Buffer.alloc(0);

  constructor(stream: Readable, masks: Masks) {
    const masker = new Masker(masks);
    stream.on('data', (chunk: Buffer) => this.add(masker.push(chunk))).once('close', () => this.add(masker.end()));
  }

  get text(): string {
    return fromCharacterStart(this.bytes).toString().trim();
  }

  private add(masked: Buffer): void {
    this.bytes = Buffer.concat([this.bytes, masked]).subarray(-KEPT_BYTES);
  }
}
