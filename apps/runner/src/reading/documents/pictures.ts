import { DomainError, type InlineImage, MAX_IMAGE_BYTES, type Picture, type ReadResult, clip } from '@farhand/protocol';
import { imageTypeOf } from '../../files/image-type.js';

/** Models refuse a larger image, and a host may then fail every later turn of the conversation. */
const MAX_SIDE = 8000;
const IS_WHOLE: Record<InlineImage['mime_type'], (bytes: Buffer) => boolean> = {
  'image/png': (bytes) => bytes.includes('IEND'),
  'image/jpeg': (bytes) => bytes.includes('ffd9', 0, 'hex'),
  'image/gif': (bytes) => bytes.includes('003b', 0, 'hex'),
  'image/webp': (bytes) => bytes.length >= bytes.readUInt32LE(4) + 8,
};

/** Only the header is read, so an image that would inflate without bound costs nothing. */
export async function pictureOf(path: string, bytes: Buffer, revision: string): Promise<Picture> {
  const name = clip(path, 200);
  const type = imageTypeOf(bytes);
  const { width, height } = await sizeOf(bytes);
  if (width && height && Math.max(width, height) > MAX_SIDE) {
    const cause = `${name} is ${width}×${height} pixels, and a side may have ${MAX_SIDE}.`;
    throw new DomainError('too_large', cause, 'Shrink or crop a copy with a command.');
  }
  if (!type || !width || !height || !IS_WHOLE[type](bytes))
    throw new DomainError('invalid_document', `${name} is a damaged or unfinished image.`, 'Make it again.');
  return { image: { mime_type: type, data: bytes.toString('base64') }, width, height, read_revision: revision };
}

/** The images of one result share the limit of one. Those that do not fit are left to the next call. */
export function withinImageBudget(results: ReadResult[]): ReadResult[] {
  let left = MAX_IMAGE_BYTES;
  return results.map((result) => {
    const { path, picture } = result;
    const bytes = picture ? Buffer.byteLength(picture.image.data, 'base64') : 0;
    if (bytes > left)
      return {
        path,
        reason_code: 'too_large',
        error: 'Other images fill this result. Follow suggested_call.',
        rest: { path },
      };
    left -= bytes;
    return result;
  });
}

async function sizeOf(bytes: Buffer): Promise<{ width?: number; height?: number }> {
  const { imageMeta } = await import('image-meta');
  try {
    return imageMeta(bytes);
  } catch {
    return {};
  }
}
