/** At most `length` UTF-16 units of the text, ending in an ellipsis when cut, and never in half a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** With each run of white space as one space, and none at the ends. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** For comparing texts whatever their letter case, and however their accents are encoded. */
export function caseless(text: string): string {
  return text.normalize().toLowerCase();
}

/** The same in JavaScript's, ripgrep's and Go's syntax. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Such as "1 error" or "2 errors". */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** What a value costs in a JSON result. */
export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Text as a part of an id, a branch or a folder name. It is empty if the text has no Latin letter or digit. */
export function slug(text: string, maxLength: number): string {
  const plain = text.normalize('NFKD').replace(/\p{M}/gu, '');
  return plain
    .replace(/[^\w-]+/g, '-')
    .replace(/^-+/, '')
    .slice(0, maxLength)
    .replace(/-+$/, '');
}

/** A path from a folder, if it is an absolute one inside it. Any other comes back as it is. */
export function relativeTo(root: string, path: string): string {
  const absolute = path.replace(/^file:\/\/(?=\/)/, '');
  return root.startsWith('/') && `${absolute}/`.startsWith(`${root}/`)
    ? absolute.slice(root.length).replace(/^\/+/, '') || '.'
    : path;
}

/** Such as "0 kB", "12 MB" or "1.5 GB", in powers of 1,024 as the settings count. */
export function sizeInWords(bytes: number): string {
  const [kB, MB, GB] = [bytes / 1024, bytes / 1024 ** 2, bytes / 1024 ** 3];
  return GB >= 1 ? `${GB.toFixed(1)} GB` : MB >= 1 ? `${Math.round(MB)} MB` : `${Math.ceil(kB)} kB`;
}
