import type { Access } from '@farhand/protocol';
import { dirname } from 'node:path';
import { isWithin } from '../../files/is-within.js';
import { type Mount, arranged, kindAt, mountsAt } from './mounts.js';

/** Adds what the owner has opened. To open a folder shows no secret in it: each must be named for itself. */
export function withOpenings(mounts: Mount[], { read = [], write = [] }: Access): Mount[] {
  const usual = arranged(mounts);
  const openings = [
    ...read.flatMap((path) => mountsAt(path, 'readable')),
    ...write.flatMap((path) => mountsAt(path, 'writable')),
  ];
  if (openings.length === 0) return usual;
  const opened = openings.flatMap(({ kind, path }) => (kind === 'link' ? [] : path));
  const written = openings.flatMap(({ kind, path }) => (kind === 'writable' ? path : []));
  const kept = mounts.flatMap((mount): Mount[] => {
    const { kind, path } = mount;
    if (kind === 'protected') return written.includes(path) ? [] : [mount];
    if (kind !== 'secret' && kind !== 'stand-in') return [mount];
    if (!opened.includes(path))
      return [opened.some((other) => isWithin(path, other)) ? { kind: 'hidden', path } : mount];
    return kindAt(usual, dirname(path)) === 'writable' && !written.includes(path) ? [{ kind: 'protected', path }] : [];
  });
  return arranged([...kept, ...openings]);
}
