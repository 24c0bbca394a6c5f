import { randomBytes } from 'node:crypto';
import { z } from 'zod';

const ID_BYTES = 12;
/** Every call takes several ids, and asking for many bytes costs no more than asking for a few. */
let unused = Buffer.alloc(0);

/** The contract's id form: a prefix such as `wc_sess_`, then 16 base64url characters. */
export function newId(prefix: string): string {
  if (unused.length === 0) unused = randomBytes(256 * ID_BYTES);
  const id = unused.toString('base64url', 0, ID_BYTES);
  unused = unused.subarray(ID_BYTES);
  return prefix + id;
}

/** Safe as a file name and as part of a Git ref, which is how runners store things under it. */
export const OpaqueId = z.string().regex(/^\w[\w-]{0,63}$/);

export const ClientId = z.string().regex(/^\w[\w.-]{0,63}$/, 'use 1 to 64 letters, digits, dots, "-" or "_"');

export const LocalProjectId = z.string().regex(/^\w[\w-]{0,63}$/, 'use 1 to 64 letters, digits, "-" or "_"');

export function qualifiedProjectId(clientId: string, localId: string): string {
  return `agent:${clientId}:${localId}`;
}
