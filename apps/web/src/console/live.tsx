import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../shared/actions.js';
import { Problem } from '../shared/elements.js';
import { Withheld, api, pause } from './api.js';

const news = new EventTarget();

/** Makes every open view load again. */
function refresh(): void {
  news.dispatchEvent(new Event('change'));
}

/** Asks the server for news for as long as the page is open. A hidden tab asks nothing, and catches up when shown. */
export async function followChanges(onConnection: (isUp: boolean) => void): Promise<never> {
  addEventListener('focus', refresh);
  for (let since = 0; ;) {
    await pause(300);
    if (document.hidden) continue;
    try {
      ({ at: since } = await api<{ at: number }>('GET', `console/changes?since=${since}`));
      onConnection(true);
      refresh();
    } catch {
      since = 0;
      onConnection(false);
      await pause(2000);
    }
  }
}

export interface Live<Data> {
  data?: Data;
  problem?: string;
}

/** A route's answer, kept up to date. Loads never overlap, and are at least `restMs` apart. */
export function useLive<Data>(route: string, restMs = 200): Live<Data> {
  const [state, setState] = useState<Live<Data> & { route?: string }>({});
  useEffect(() => {
    const loop = { isWanted: false, isRunning: false, isOver: false };
    const show = (next: Live<Data>): void =>
      setState((last) => (loop.isOver ? last : { route, data: last.route === route ? last.data : undefined, ...next }));
    const run = async (): Promise<void> => {
      loop.isRunning = true;
      while (loop.isWanted && !loop.isOver) {
        loop.isWanted = false;
        await api<Data>('GET', route).then(
          (data) => show({ data }),
          (error: unknown) =>
            show({ problem: messageOf(error), ...(error instanceof Withheld && { data: undefined }) }),
        );
        await pause(restMs);
      }
      loop.isRunning = false;
    };
    const load = (): void => {
      loop.isWanted = true;
      if (!loop.isRunning) void run();
    };
    load();
    news.addEventListener('change', load);
    return () => {
      loop.isOver = true;
      news.removeEventListener('change', load);
    };
  }, [route]);
  return state.route === route ? state : {};
}

/** The answer of a route that never changes. After a failure it is asked again with the next news. */
export function useOnce<Data>(route: string | undefined): Live<Data> {
  const [state, setState] = useState<Live<Data> & { route?: string }>({});
  useEffect(() => {
    const left = new AbortController();
    const load = (): void => {
      if (route === undefined) return;
      api<Data>('GET', route).then(
        (data) => left.signal.aborted || setState({ route, data }),
        (error: unknown) => {
          if (!left.signal.aborted) setState({ route, problem: messageOf(error) });
          news.addEventListener('change', load, { once: true, signal: left.signal });
        },
      );
    };
    load();
    return () => left.abort();
  }, [route]);
  return state.route === route ? state : {};
}

/** Shows the data once there is some. A later failure is shown above the last good data, if that may still be seen. */
export function Loaded<Data>({
  from,
  children,
}: {
  from: Live<Data>;
  children: (data: Data) => ComponentChildren;
}): JSX.Element {
  return (
    <>
      <Problem of={from.problem} retry={refresh} />
      {from.data !== undefined
        ? children(from.data)
        : from.problem === undefined && (
            <p class="quiet" role="status">
              Loading…
            </p>
          )}
    </>
  );
}

/** A change, after which every view loads again. */
export async function change<Answer = void>(...request: Parameters<typeof api>): Promise<Answer> {
  try {
    return await api<Answer>(...request);
  } finally {
    refresh();
  }
}
