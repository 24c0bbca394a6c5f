import { createHash } from 'node:crypto';

export function sha256Hex(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** SHA-256 in the shortest form that is safe in a name or an address. `length` keeps only its start. */
export function sha256Url(content: string | Uint8Array, length?: number): string {
  return createHash('sha256').update(content).digest('base64url').slice(0, length);
}
