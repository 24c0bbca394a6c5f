import { resolve } from 'node:path';
import type { Git } from '../../../git/git.js';
import { type Withholder, isSecretName } from '../../../secrets/secret-values.js';

/** A key as `git config --list` spells it, and its value. A key that stands alone has none. */
export type Entry = [key: string, value: string | null];

/** What these name is out of reach in the sandbox, or has been read in already. Commits there are not signed. */
const LEFT_OUT =
  /^(?:include(?:if)?\.|credential\.|(?:commit|tag|push)\.gpgsign$|tag\.forcesignannotated$|core\.fsmonitor$)/;

export interface Listing {
  entries: Entry[];
  /** Where they came from. */
  files: string[];
}

/** Nothing if Git cannot read it. With `scope`, only the entries of that one. */
export async function listConfig(
  git: Git,
  args: string[],
  { input = '', scope = '' } = {},
): Promise<Listing | undefined> {
  const command = ['config', ...args, '--list', '-z', '--show-scope', '--show-origin'];
  const listing = await git.text(command, { input: Buffer.from(input) }).catch(() => undefined);
  if (listing === undefined) return undefined;
  const all = [...listing.matchAll(/(\w+)\0([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/g)];
  const rows = all.filter((row) => !scope || row[1] === scope);
  const files = rows.flatMap(([, , origin = '']) =>
    origin.startsWith('file:') ? resolve(git.dir, origin.slice(5)) : [],
  );
  return { entries: rows.map(([, , , key = '', value = null]) => [key, value]), files: [...new Set(files)] };
}

export function withoutCredentials(entries: Entry[], withholder: Withholder): Entry[] {
  return entries.flatMap(([key, value]): Entry[] => {
    if (LEFT_OUT.test(key)) return [];
    const name = key.slice(key.lastIndexOf('.') + 1);
    const isSecret = isSecretName(name) || /(?:token|pass|extraheader)$/.test(name);
    const hidden = (text: string): string =>
      isSecret && !key.startsWith('alias.') ? withholder.replace(text) : withholder.credentialsIn(text, { name });
    // A header's own token is to be masked, and not only the whole line.
    if (value && isSecret) withholder.credentialsIn(value);
    return [[withholder.credentialsIn(key), value && hidden(value)]];
  });
}

export function lastValue(entries: Entry[], wanted: string): string | undefined {
  return entries.findLast(([key]) => key === wanted)?.[1] ?? undefined;
}

/** In the syntax of git-config(1). */
export function configText(entries: Entry[]): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  let last = '';
  const lines = entries.map(([key, value]) => {
    const [, section = '', subsection, name = ''] = /^([^.]*)(?:\.([^]*))?\.([^.]*)$/.exec(key) ?? [];
    const header = `[${section}${subsection === undefined ? '' : ` ${quoted(subsection)}`}]\n`;
    const start = header === last ? '' : header;
    last = header;
    // A plain value stays bare, for the scripts that read this file without Git.
    return `${start}\t${name}${value === null ? '' : ` = ${/^[\w@%+=:,./*~-]+$/.test(value) ? value : quoted(value)}`}\n`;
  });
  return lines.join('');
}
