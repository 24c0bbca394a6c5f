/**
 * Takes back in `current` what leads from `before` to `after`, and keeps the entries that came since. With `keepAdded`
 * it only brings back those that went, as for a ref that stays where it is.
 */
export function revertReflog(current: Buffer, after?: Buffer, before?: Buffer, keepAdded = false): Buffer {
  const [now, left, old] = [entriesOf(current), entriesOf(after), entriesOf(before)];
  const earlier = [...old].filter(([key]) => now.has(key) || !left.has(key));
  const later = [...now].filter(([key]) => !old.has(key) && (keepAdded || !left.has(key)));
  const entries = new Map([...earlier, ...later]);
  // The last entry must be the ref's own value.
  const last = [...now].at(-1);
  if (keepAdded && last && entries.delete(last[0])) entries.set(...last);
  const lines = [...entries.values()];
  // Git reads `stash@{1}` from the first field of the entry after it, which must therefore name its new neighbour.
  const chained = [...entries].map(([key, line], at) => {
    const previous = lines[at - 1]?.split(' ')[1];
    return previous === undefined || old.has(key) ? line : `${previous} ${key}`;
  });
  return Buffer.from(chained.map((line) => `${line}\n`).join(''), 'latin1');
}

/** Dropping an entry rewrites the first field of the next, so that field is no part of an entry's key. */
export function entriesOf(log: Buffer | undefined): Map<string, string> {
  const lines = (log?.toString('latin1') ?? '').split('\n').filter(Boolean);
  return new Map(lines.map((line) => [line.slice(line.indexOf(' ') + 1), line]));
}
