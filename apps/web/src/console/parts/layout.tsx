import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Badge, Notice, type Parent } from '../../shared/elements.js';

export function Heading({
  title,
  about,
  children,
}: Parent & { title: string; about?: ComponentChildren }): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Farhand`;
    return () => void (document.title = 'Farhand');
  }, [title]);
  return (
    <header class="heading">
      <div class="grow">
        <h1>{title}</h1>
        {about && <p class="quiet">{about}</p>}
      </div>
      <div class="row">{children}</div>
    </header>
  );
}

interface TableProps<Row> {
  rows: Row[];
  idOf: (row: Row) => string | number;
  /** By heading. The one with none holds the row's buttons. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  empty: JSX.Element;
}

export function Table<Row>({ rows, idOf, columns, empty }: TableProps<Row>): JSX.Element {
  if (rows.length === 0) return empty;
  const cells = Object.entries(columns);
  return (
    <table class="table">
      <thead>
        <tr>
          {cells.map(([heading]) => (
            <th>{heading || <span class="unseen">Actions</span>}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={idOf(row)}>
            {cells.map(([heading, cell]) => (
              <td data-label={heading}>{cell(row)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Presence({ online }: { online: boolean }): JSX.Element {
  return <Badge tone={online ? 'good' : undefined}>{online ? 'Online' : 'Offline'}</Badge>;
}

/** Something that is shown only once. */
export function Secret({ text, children }: Parent & { text: string }): JSX.Element {
  const [isCopied, setCopied] = useState(false);
  const copy = (): void => void navigator.clipboard.writeText(text).then(() => setCopied(true));
  return (
    <>
      <pre class="block">{text}</pre>
      <Notice
        action={
          isSecureContext && (
            <button type="button" class="slim" onClick={copy}>
              {isCopied ? 'Copied' : 'Copy'}
            </button>
          )
        }
      >
        {children}
      </Notice>
    </>
  );
}
