import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Exact } from '../elements.js';
import { type Token, highlight } from './highlight.js';
import { type DiffLine, parseDiff } from './parse-diff.js';

const SIGNS = { added: '+', removed: '−', context: '', aside: '' };

export function DiffTable({ path, text }: { path: string; text: string }): JSX.Element {
  const rows = useMemo(() => parseDiff(text).flatMap((hunk) => rowsOf(path, hunk)), [path, text]);
  return (
    <table class="diff">
      <tbody>{rows}</tbody>
    </table>
  );
}

export function CodeTable({ path, text }: { path: string; text: string }): JSX.Element {
  const lines = useMemo(() => highlight(path, text.replace(/\n$/, '').split('\n')), [path, text]);
  return (
    <table class="diff">
      <tbody>
        {lines.map((tokens, at) => (
          <tr>
            <td class="number">{at + 1}</td>
            <Tokens of={tokens} />
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Each side is highlighted by itself, as the file that it is part of. */
function rowsOf(path: string, hunk: DiffLine[]): JSX.Element[] {
  const tokens = new Map<DiffLine, Token[] | undefined>();
  for (const side of ['before', 'after'] as const) {
    const lines = hunk.filter((line) => line[side] !== undefined);
    const highlighted = highlight(
      path,
      lines.map(({ text }) => text),
    );
    lines.forEach((line, at) => tokens.set(line, highlighted[at]));
  }
  return hunk.map((line) => (
    <tr class={line.kind}>
      <td class="number">{line.before}</td>
      <td class="number">{line.after}</td>
      <td class="sign">{SIGNS[line.kind]}</td>
      <Tokens of={tokens.get(line) ?? [{ text: line.text }]} />
    </tr>
  ));
}

function Tokens({ of }: { of: Token[] }): JSX.Element {
  return (
    <td>
      {of.map((token) => (
        <span class={token.class}>
          <Exact text={token.text} />
        </span>
      ))}
    </td>
  );
}
