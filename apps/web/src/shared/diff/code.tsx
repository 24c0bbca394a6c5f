import { type ComponentChildren, Fragment, type JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { useAction } from '../actions.js';
import { Exact } from '../elements.js';
import { STEP, inPairs, withContext } from './context.js';
import { type Token, highlight } from './highlight.js';
import { type DiffLine, parseDiff } from './parse-diff.js';

const SIGNS = { added: '+', removed: '−', context: '', aside: '' };

export type Side = 'before' | 'after';

/** What lets a reader point at lines. */
export interface Annotator {
  /** Nothing if that side cannot be pointed at. */
  pick: (side: Side) => ((line: number, shown: DiffLine[]) => void) | undefined;
  isPicked: (side: Side, line: number) => boolean;
  below: (side: Side, line: number) => JSX.Element[];
}

interface Props {
  path: string;
  text: string;
  isSplit?: boolean;
  /** Gives the whole file after the change. */
  loadContent?: () => Promise<string>;
  annotator?: Annotator;
}

export function DiffTable({ path, text, isSplit = false, loadContent, annotator }: Props): JSX.Element {
  const [more, setMore] = useState<{ content?: string[]; opened: number[] }>({ opened: [] });
  const { problem, run } = useAction();
  const blocks = useMemo(() => withContext(parseDiff(text), more.content, more.opened), [text, more]);
  const tokens = useMemo(() => new Map(blocks.flatMap(({ lines }) => tokensOf(path, lines))), [path, blocks]);
  const open = (at: number): void =>
    run(async () => {
      const content = more.content ?? (await loadContent?.())?.replace(/\r?\n$/, '').split(/\r?\n/);
      setMore({ content, opened: Object.assign([...more.opened], { [at]: (more.opened[at] ?? 0) + STEP }) });
    });

  const number = (side: Side, line?: DiffLine): JSX.Element => {
    const at = line?.[side];
    // An unchanged line is pointed at by its present number.
    const pick =
      at === undefined || (side === 'before' && line?.kind !== 'removed') ? undefined : annotator?.pick(side);
    if (at === undefined || !pick) return <td class="number">{at}</td>;
    return (
      <td class={annotator?.isPicked(side, at) ? 'number picked' : 'number'}>
        <button
          aria-label={`Comment on ${side === 'before' ? 'old ' : ''}line ${at}`}
          onClick={() =>
            pick(
              at,
              blocks.flatMap(({ lines }) => lines),
            )
          }
        >
          {at}
        </button>
      </td>
    );
  };
  const code = (line?: DiffLine): JSX.Element => (
    <Tokens of={line ? (tokens.get(line) ?? []) : []} class={isSplit ? (line?.kind ?? 'blank') : undefined} />
  );
  const across = (kind: string, children: ComponentChildren): JSX.Element => (
    <tr class={kind}>
      <td colSpan={4}>{children}</td>
    </tr>
  );
  const row = ([left, right]: [DiffLine | undefined, DiffLine | undefined]): JSX.Element => {
    const line = right ?? left;
    if (line?.kind === 'aside') return across('aside', <Exact text={line.text} />);
    const notes = [
      ...(left?.before === undefined ? [] : (annotator?.below('before', left.before) ?? [])),
      ...(right?.after === undefined ? [] : (annotator?.below('after', right.after) ?? [])),
    ];
    return (
      <Fragment key={`${left?.before ?? ''} ${right?.after ?? ''}`}>
        {isSplit ? (
          <tr>{[number('before', left), code(left), number('after', right), code(right)]}</tr>
        ) : (
          <tr class={line?.kind}>
            {[
              number('before', line),
              number('after', line),
              <td class="sign">{line && SIGNS[line.kind]}</td>,
              code(line),
            ]}
          </tr>
        )}
        {notes.length > 0 && across('notes', notes)}
      </Fragment>
    );
  };
  const gap = (at: number): JSX.Element =>
    across(
      'aside',
      <button class="plain" onClick={() => open(at)}>
        {problem ?? 'Show more lines'}
      </button>,
    );
  return (
    <table class={isSplit ? 'diff paired' : 'diff'}>
      {isSplit && <PairedColumns />}
      {blocks.map(({ lines, hasGap }, at) => {
        const rows = (isSplit ? inPairs(lines) : lines.map((line): [DiffLine, DiffLine] => [line, line])).map(row);
        const button = hasGap && loadContent && gap(at);
        return <tbody>{at === blocks.length - 1 ? [rows, button] : [button, rows]}</tbody>;
      })}
    </table>
  );
}

export function PairedColumns(): JSX.Element {
  return (
    <colgroup>
      <col class="gutter" />
      <col />
      <col class="gutter" />
      <col />
    </colgroup>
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
function tokensOf(path: string, hunk: DiffLine[]): [DiffLine, Token[]][] {
  return (['before', 'after'] as const).flatMap((side) => {
    const lines = hunk.filter((line) => line[side] !== undefined);
    const highlighted = highlight(
      path,
      lines.map(({ text }) => text),
    );
    return lines.map((line, at): [DiffLine, Token[]] => [line, highlighted[at] ?? [{ text: line.text }]]);
  });
}

function Tokens({ of, class: kind }: { of: Token[]; class?: string }): JSX.Element {
  return (
    <td class={kind}>
      {of.map((token) => (
        <span class={token.class}>
          <Exact text={token.text} />
        </span>
      ))}
    </td>
  );
}
