import { MAX_ARTIFACT_BYTES } from '@farhand/protocol';
import { createHash } from 'node:crypto';
import { imageTypeOf } from '../files/image-type.js';
import type { OpenFile } from '../files/open-file.js';

const BLOCK_BYTES = 256 * 1024;

// In a repository these are source code, whatever the registry of media types says.
const SOURCE_CODE = /\.([cm]?ts|rs)$/i;

export interface Digest {
  bytes: number;
  sha256: string;
  imageType?: string;
}

/** Reads the file through one small buffer, and gives up on one that grows past the limit. */
export async function digest(file: OpenFile, signal?: AbortSignal): Promise<Digest> {
  const hash = createHash('sha256');
  const block = Buffer.allocUnsafe(BLOCK_BYTES);
  let imageType: string | undefined;
  let bytes = 0;
  while (bytes <= MAX_ARTIFACT_BYTES) {
    signal?.throwIfAborted();
    const chunk = await file.read(bytes, block.length, block);
    if (chunk.length === 0) break;
    if (bytes === 0) imageType = imageTypeOf(chunk);
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { bytes, sha256: hash.digest('hex'), imageType };
}

export async function mimeTypeOf(path: string, { imageType }: Digest): Promise<string> {
  const { default: mime } = await import('mime');
  return imageType ?? (SOURCE_CODE.test(path) ? 'text/plain' : mime.getType(`/${path}`)) ?? 'application/octet-stream';
}
