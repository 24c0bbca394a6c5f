import { DomainError, clip } from '@farhand/protocol';

/**
 * Files are handled as strings of their own code units: one character for each byte of UTF-8, or for each pair of
 * bytes of UTF-16. Any content survives that unchanged, valid or not, and line ends are found alike in all.
 */
export interface Encoding {
  name: 'utf-8' | 'utf-16le' | 'utf-16be';
  bom: Buffer;
  unitBytes: 1 | 2;
  /** An odd byte at the end of UTF-16 is left out. */
  unitsOf: (bytes: Buffer) => string;
  bytesOf: (units: string) => Buffer;
  encode: (text: string) => string;
  decode: (units: string) => string;
}

export const UTF8: Encoding = {
  name: 'utf-8',
  bom: Buffer.alloc(0),
  unitBytes: 1,
  unitsOf: (bytes) => bytes.toString('latin1'),
  bytesOf: (units) => Buffer.from(units, 'latin1'),
  encode: (text) => Buffer.from(text).toString('latin1'),
  decode: (units) => Buffer.from(units, 'latin1').toString(),
};

const UTF16LE: Encoding = {
  name: 'utf-16le',
  bom: Buffer.of(0xff, 0xfe),
  unitBytes: 2,
  unitsOf: (bytes) => bytes.toString('utf16le'),
  bytesOf: (units) => Buffer.from(units, 'utf16le'),
  encode: (text) => text,
  decode: (units) => units.replace(/\p{Cs}/gu, '\ufffd'),
};

const UTF16BE: Encoding = {
  ...UTF16LE,
  name: 'utf-16be',
  bom: Buffer.of(0xfe, 0xff),
  unitsOf: (bytes) => UTF16LE.unitsOf(Buffer.from(bytes.subarray(0, bytes.length & ~1)).swap16()),
  bytesOf: (units) => UTF16LE.bytesOf(units).swap16(),
};

const MARKED = [{ ...UTF8, bom: Buffer.of(0xef, 0xbb, 0xbf) }, UTF16LE, UTF16BE];

/** How much of a file decides its encoding and, as in Git, whether it is binary. */
export const HEAD_BYTES = 8000;

/** The encoding that a BOM names, else UTF-8. A binary file, which is one with a NUL near its start, has none. */
export function encodingOf(bytes: Buffer): Encoding | undefined {
  const encoding = MARKED.find(({ bom }) => bytes.subarray(0, bom.length).equals(bom)) ?? UTF8;
  return encoding.unitsOf(bytes.subarray(0, HEAD_BYTES)).includes('\0') ? undefined : encoding;
}

/** The nearest place at or before `at` that is not inside a character. */
export function characterStart(units: string, at: number, { unitBytes }: Encoding): number {
  const [mask, continuation, most] = unitBytes === 1 ? [0xc0, 0x80, 3] : [0xfc00, 0xdc00, 1];
  for (let start = at; start >= Math.max(0, at - most); start--) {
    if ((units.charCodeAt(start) & mask) !== continuation) return start;
  }
  return at;
}

export function binaryFile(path: string): DomainError {
  return new DomainError(
    'binary_file',
    `${clip(path, 200)} holds NUL bytes: it is binary, UTF-32, or UTF-16 without a BOM.`,
    'Use an artifact tool or a command on it.',
  );
}
