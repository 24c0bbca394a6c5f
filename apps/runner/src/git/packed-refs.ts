/** What each ref's own file would hold, by the ref's name. */
export function parsePackedRefs(bytes: Buffer | undefined): Map<string, string> {
  const lines = (bytes?.toString() ?? '').matchAll(/^([\da-f]{40,64}) (refs\/[^\n]+)$/gm);
  // A command may have written the file, and a name becomes a path.
  const refs = [...lines].filter(([, , name = '']) => !/\/\.|\/\/|\/$|[\0\ufffd]/.test(name));
  return new Map(refs.map(([, id = '', name = '']) => [name, `${id}\n`]));
}

/** The file without these refs, or nothing if no other is left. */
export function withoutRefs(bytes: Buffer, names: ReadonlySet<string>): Buffer | undefined {
  const left = bytes
    .toString('latin1')
    .replace(/^[\da-f]+ ([^\n]+)\n(?:\^[\da-f]+\n)?/gm, (lines, name: string) =>
      names.has(Buffer.from(name, 'latin1').toString()) ? '' : lines,
    );
  return /^[\da-f]+ /m.test(left) ? Buffer.from(left, 'latin1') : undefined;
}
