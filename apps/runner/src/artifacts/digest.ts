import { MAX_ARTIFACT_BYTES } from '@farhand/protocol';
import { createHash } from 'node:crypto';
import type { OpenFile } from '../files/open-file.js';

const BLOCK_BYTES = 256 * 1024;

// The formats that MCP hosts show to a model, by their first bytes read as hex.
const IMAGES: [mimeType: string, signature: RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
];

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
  let head = '';
  let bytes = 0;
  while (bytes <= MAX_ARTIFACT_BYTES) {
    signal?.throwIfAborted();
    const chunk = await file.read(bytes, block.length, block);
    if (chunk.length === 0) break;
    if (bytes === 0) head = chunk.toString('hex', 0, 12);
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { bytes, sha256: hash.digest('hex'), imageType: IMAGES.find(([, signature]) => signature.test(head))?.[0] };
}

export async function mimeTypeOf(path: string, { imageType }: Digest): Promise<string> {
  const { default: mime } = await import('mime');
  return imageType ?? (SOURCE_CODE.test(path) ? 'text/plain' : mime.getType(`/${path}`)) ?? 'application/octet-stream';
}
