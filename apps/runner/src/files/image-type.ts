import type { InlineImage } from '@farhand/protocol';

type ImageType = InlineImage['mime_type'];

// The formats that MCP hosts show to a model, by their first bytes read as hex.
const IMAGES: [ImageType, signature: RegExp][] = [
  ['image/png', /^89504e470d0a1a0a/],
  ['image/jpeg', /^ffd8ff/],
  ['image/gif', /^474946383[79]61/],
  ['image/webp', /^52494646.{8}57454250/],
];

export function imageTypeOf(head: Buffer): ImageType | undefined {
  return IMAGES.find(([, signature]) => signature.test(head.toString('hex', 0, 12)))?.[0];
}
