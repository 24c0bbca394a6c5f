import { clip } from '@farhand/protocol';

export const MAX_NAME_LENGTH = 80;
export const MAX_REDIRECT_URIS = 10;

/** A name that a client chose, without the characters that could reorder a page's text or steer a terminal. */
export function displayName(name: string | undefined): string {
  const plain = (name ?? '').replace(/[\s\p{Cc}]+/gu, ' ').replace(/\p{Cf}/gu, '');
  return clip(plain.trim(), MAX_NAME_LENGTH) || 'An unnamed client';
}
