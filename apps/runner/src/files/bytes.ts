export const NEWLINE = 0x0a;

export function countNewlines(bytes: Uint8Array): number {
  let count = 0;
  // A plain loop: with short lines it is many times faster than a call of `indexOf` for each.
  for (let at = 0; at < bytes.length; at++) if (bytes[at] === NEWLINE) count++;
  return count;
}

/** Without the beginning of a UTF-8 character whose rest is yet to come. */
export function wholeCharacters(bytes: Buffer): Buffer {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes.at(-back) ?? 0;
    if (continues(byte)) continue;
    const length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
    return length > back ? bytes.subarray(0, -back) : bytes;
  }
  return bytes;
}

/** Without the rest of a UTF-8 character that began earlier. */
export function fromCharacterStart(bytes: Buffer): Buffer {
  let start = 0;
  while (start < 3 && continues(bytes[start] ?? 0)) start++;
  return bytes.subarray(start);
}

function continues(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}
