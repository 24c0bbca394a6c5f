import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Loaded, useLive } from '../live.js';

interface Props<Row> {
  /** Give it as the `key` too if it can change, so that paging starts again. */
  route: string;
  children: (rows: Row[]) => ComponentChildren;
}

/** One of the admin API's lists, a page at a time. */
export function Paged<Row>({ route, children }: Props<Row>): JSX.Element {
  const [cursors, setCursors] = useState<string[]>([]);
  const cursor = cursors.at(-1);
  const page = useLive<{ items: Row[]; next_cursor?: string }>(
    cursor ? `${route}${route.includes('?') ? '&' : '?'}cursor=${cursor}` : route,
  );
  if (!page.data)
    return (
      <div class="pad">
        <Loaded from={page}>{() => null}</Loaded>
      </div>
    );
  const { items, next_cursor: next } = page.data;
  return (
    <>
      {children(items)}
      {(cursor ?? next) && (
        <div class="pad row end">
          <button class="slim" disabled={!cursor} onClick={() => setCursors(cursors.slice(0, -1))}>
            Previous
          </button>
          <button class="slim" disabled={!next} onClick={() => setCursors([...cursors, next ?? ''])}>
            Next
          </button>
        </div>
      )}
    </>
  );
}
