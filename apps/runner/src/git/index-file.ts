// Git rewrites its index whenever it refreshes timestamps, so two indexes can only be compared by their entries.
// They are read here because Git would need a repository for it, and the one they came from may be gone.
import { createHash } from 'node:crypto';
import type { RawPath } from './raw-path.js';

const HEADER_BYTES = 12;
const MODE_AT = 24;
const ID_AT = 40;
const EXTENDED = 0x4000;
const ID_BYTES = { sha1: 20, sha256: 32 };
type Algorithm = keyof typeof ID_BYTES;

export interface Index {
  algorithm: Algorithm;
  /** The fields that come before each entry's name. A path in conflict has several entries. */
  entries: Map<RawPath, Buffer[]>;
}

/** Nothing for an index that is damaged, split or sparse, since its entries do not tell the whole of it. */
export function parseIndex(bytes: Buffer): Index | undefined {
  if (bytes.length < HEADER_BYTES || bytes.toString('latin1', 0, 4) !== 'DIRC') return undefined;
  return parseAs(bytes, 'sha1') ?? parseAs(bytes, 'sha256');
}

export function stageTheSame(one: Index, other: Index): boolean {
  if (one.entries.size !== other.entries.size) return false;
  for (const [path, stages] of one.entries) if (!sameStages(stages, other.entries.get(path))) return false;
  return true;
}

/** Takes back in `current` what leads from `before` to `after`, except for paths that have been staged anew. */
export function revertIndex(current: Index, after: Index | undefined, before: Index | undefined): Index {
  const entries = new Map(current.entries);
  for (const path of new Set([...(before?.entries.keys() ?? []), ...(after?.entries.keys() ?? [])])) {
    const [old, left] = [before?.entries.get(path), after?.entries.get(path)];
    if (sameStages(old, left) || !sameStages(entries.get(path), left)) continue;
    if (old) entries.set(path, old);
    else entries.delete(path);
  }
  return { ...current, entries };
}

/** Without extensions, which are caches that Git makes again. */
export function formatIndex({ algorithm, entries }: Index): Buffer {
  const rows = [...entries.keys()]
    .sort()
    .flatMap((path) => (entries.get(path) ?? []).map((fields) => ({ path, fields })));
  const header = Buffer.alloc(HEADER_BYTES, 'DIRC');
  header.writeUInt32BE(rows.some(({ fields }) => fields.length > ID_AT + ID_BYTES[algorithm] + 2) ? 3 : 2, 4);
  header.writeUInt32BE(rows.length, 8);
  const body = Buffer.concat([
    header,
    ...rows.map(({ path, fields }) =>
      Buffer.concat([fields, Buffer.from(path, 'latin1')], padded(fields.length + path.length)),
    ),
  ]);
  return Buffer.concat([body, createHash(algorithm).update(body).digest()]);
}

function sameStages(one: Buffer[] = [], other: Buffer[] = []): boolean {
  const same = (a: Buffer, b?: Buffer): boolean =>
    a.readUInt32BE(MODE_AT) === b?.readUInt32BE(MODE_AT) && a.compare(b, ID_AT, b.length, ID_AT) === 0;
  return one.length === other.length && one.every((fields, at) => same(fields, other[at]));
}

function parseAs(bytes: Buffer, algorithm: Algorithm): Index | undefined {
  const end = bytes.length - ID_BYTES[algorithm];
  const [version, checksum] = [bytes.readUInt32BE(4), bytes.subarray(end)];
  // With index.skipHash the checksum is all zeros.
  const isWhole =
    !checksum.some(Boolean) || createHash(algorithm).update(bytes.subarray(0, end)).digest().equals(checksum);
  if (!isWhole || version < 2 || version > 4) return undefined;

  const entries: Index['entries'] = new Map();
  let [at, path] = [HEADER_BYTES, ''];
  for (let left = bytes.readUInt32BE(8); left > 0; left--) {
    const flagsAt = at + ID_AT + ID_BYTES[algorithm];
    if (flagsAt + 2 >= end) return undefined;
    const fields = bytes.subarray(at, flagsAt + (bytes.readUInt16BE(flagsAt) & EXTENDED ? 4 : 2));
    let nameAt = at + fields.length;
    // Version 4 says how much to drop from the end of the previous name.
    let dropped = version === 4 ? -1 : path.length;
    for (let more = version === 4; more; nameAt++) {
      const byte = bytes[nameAt] ?? 0;
      [dropped, more] = [(dropped + 1) * 128 + (byte & 127), byte > 127];
    }
    const nameEnd = bytes.indexOf(0, nameAt);
    if (nameEnd < 0 || dropped > path.length) return undefined;
    path = path.slice(0, path.length - dropped) + bytes.toString('latin1', nameAt, nameEnd);
    entries.set(path, [...(entries.get(path) ?? []), fields]);
    at = version === 4 ? nameEnd + 1 : at + padded(nameEnd - at);
  }
  // An extension that a reader must understand has a name in lower case.
  for (; at + 8 <= end; at += 8 + bytes.readUInt32BE(at + 4))
    if (!/[A-Z]/.test(bytes.toString('latin1', at, at + 1))) return undefined;
  return at === end ? { algorithm, entries } : undefined;
}

/** An entry ends with one to eight NULs. */
function padded(length: number): number {
  return (length + 8) & ~7;
}
