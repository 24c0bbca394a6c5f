import type { NumberedLine, SearchHit } from '@farhand/protocol';

const CUT = '[cut]';

/** The lines of a match that the runner sent. */
export function linesOf({ match, rest }: SearchHit): NumberedLine[] {
  return match ? [match, ...(rest?.lines ?? [])] : [];
}

/** Whether a match runs on past the lines that were sent. */
export function runsOn({ rest }: SearchHit): boolean {
  return rest !== undefined && rest.endLine !== rest.lines.at(-1)?.line;
}

/** Each file's name, then its lines as grep prints them: `12:` for a match and `13-` for context. */
export function excerpts(hits: SearchHit[], withContext: boolean): string {
  const printed: string[] = [];
  let previous = { path: '', line: 0 };
  for (const hit of hits) {
    const { path, rest } = hit;
    const matched = linesOf(hit);
    const lines = [...matched, ...((withContext ? hit.context : undefined) ?? [])].sort((a, b) => a.line - b.line);
    if (path !== previous.path) printed.push(...(printed.length > 0 ? [''] : []), quoted(path));
    for (const numbered of lines) {
      const { line, text, cut } = numbered;
      if (withContext && path === previous.path && line > previous.line + 1) printed.push('--');
      printed.push(`${line}${matched.includes(numbered) ? ':' : '-'}${text}${cut ? CUT : ''}`);
      previous = { path, line };
      if (rest && runsOn(hit) && numbered === matched.at(-1)) printed.push(`${CUT} to line ${rest.endLine}`);
    }
  }
  return printed.join('\n');
}

/** A name with a line break in it must not pass for two lines. */
export function quoted(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}
