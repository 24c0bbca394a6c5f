import { randomBytes } from 'node:crypto';
import { z } from 'zod';

/** The contract's id form: a prefix such as `wc_sess_`, then 16 base64url characters. */
export function newId(prefix: string): string {
  return prefix + randomBytes(12).toString('base64url');
}

/** Safe as a file name and as part of a Git ref, which is how runners store things under it. */
export const OpaqueId = z.string().regex(/^\w[\w-]{0,63}$/);

export const ClientId = z.string().regex(/^\w[\w.-]{0,63}$/, 'use 1 to 64 letters, digits, dots, "-" or "_"');

export const LocalProjectId = z.string().regex(/^\w[\w-]{0,63}$/, 'use 1 to 64 letters, digits, "-" or "_"');

export function qualifiedProjectId(clientId: string, localId: string): string {
  return `agent:${clientId}:${localId}`;
}
