const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };
const QUOTED = /^"((?:[^"\\]|\\.)*)"/;
/** `diff -N` dates a missing file at the epoch, in the local time zone. */
const EPOCH = /\t(1970-01-01|1969-12-31) \d\d:\d\d:00(\.0+)? [+-]\d{4}$/;

/** A name as Git writes it: plain, or in quotes with C's escapes for its UTF-8 bytes. */
export function unquote(name: string): string {
  const quoted = QUOTED.exec(name)?.[1];
  if (quoted === undefined) return name;
  const bytes = Buffer.from(quoted)
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}

/** The name on a `---` or `+++` line, and whether that side has a file at all. */
function sideOf(line: string): { name?: string; exists: boolean } {
  const field = line.slice('--- '.length);
  const name = QUOTED.test(field) ? unquote(field) : field.includes('\t') ? field.split('\t')[0] : field.trim();
  return name === '/dev/null' ? { exists: false } : { name, exists: !EPOCH.test(field) };
}

/** The one file that two names stand for, when they are the same but for a first folder such as `a/` and `b/`. */
function commonName(old: string, fresh: string): string | undefined {
  if (old === fresh) return old;
  const [oldRest, freshRest] = [old, fresh].map((name) => /^[^/]+\/(.+)$/s.exec(name)?.[1]);
  return oldRest === freshRest ? oldRest : undefined;
}

/** The file of a `diff --git` line that is no rename. Names may hold spaces, so each way to part them is tried. */
export function gitHeaderName(line: string): string | undefined {
  const names = line.slice('diff --git '.length, 20_000);
  for (const { index } of names.matchAll(/ /g)) {
    // The two differ only by their prefixes, so they part near the middle.
    if (Math.abs(index - names.length / 2) > 64) continue;
    const name = commonName(unquote(names.slice(0, index)), unquote(names.slice(index + 1)));
    if (name !== undefined) return name;
  }
  return undefined;
}

/** The paths that a `---` and `+++` pair means. */
export function pathsOfSides(oldLine: string, newLine: string): { from?: string; to?: string } {
  const [old, fresh] = [sideOf(oldLine), sideOf(newLine)];
  const both = old.name !== undefined && fresh.name !== undefined;
  let [from, to] = [old.name?.replace(/^a\//, ''), fresh.name?.replace(/^b\//, '')];
  if (both) {
    const [oldName, newName] = [old.name ?? '', fresh.name ?? ''];
    const common = commonName(oldName, newName);
    // Without Git's prefixes, two names are a file and a working copy of it, such as `x.orig` and `x`.
    if (common !== undefined || from === oldName || to === newName) {
      from = to = common ?? (newName.startsWith(oldName) ? oldName : to);
    }
  }
  return { from: old.exists ? from : undefined, to: fresh.exists ? to : undefined };
}
