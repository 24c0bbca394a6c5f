import { clip } from '@farhand/protocol';

const MAX_SYMBOLS = 8;
const SYMBOL_LENGTH = 80;
const HUNK = /^@@ [^@]*@@ ?(.*)/;
/** As for Git, a definition starts in the first column. */
const DEFINITION = /^(?!(?:import|from|use|package|using)\b)[A-Za-z_$]/;

/** The first lines of the top-level definitions in which one file's unified diff changes something. */
export function symbolsIn(diff: string): string[] {
  const symbols = new Set<string>();
  let enclosing: string | undefined;
  for (const line of diff.split('\n')) {
    const [, heading] = HUNK.exec(line) ?? [];
    const text = heading ?? line.slice(1);
    if (heading === undefined && enclosing === undefined) continue;
    // Git's heading is the definition before a hunk, whose own lines may start another.
    if (heading !== undefined || /^\w|^\$/.test(text)) enclosing = DEFINITION.test(text) ? text : '';
    if (enclosing && /^[+-].*\S/.test(line)) symbols.add(clip(enclosing.trim().replace(/ ?[{:]$/, ''), SYMBOL_LENGTH));
  }
  return [...symbols].slice(0, MAX_SYMBOLS);
}
