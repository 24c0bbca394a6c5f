import type { ResourceView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { callTool } from '../host/host.js';
import { messageOf } from '../shared/actions.js';
import { CodeTable } from '../shared/diff/code.js';
import { Empty, Exact, Problem, count } from '../shared/elements.js';
import { AddToChat } from './references.js';

const TYPING_MS = 200;

interface Answer<Output> {
  data?: Output;
  problem?: string;
}

/** A tool's answer to the latest arguments. */
function useAnswer<Output>(tool: string, args: object, delayMs = 0): Answer<Output> {
  const [state, setState] = useState({});
  useEffect(() => {
    let isLatest = true;
    const show = (next: object): void => {
      if (isLatest) setState(next);
    };
    const ask = (): void =>
      void callTool(tool, args).then(
        (data) => show({ data }),
        (error: unknown) => show({ problem: messageOf(error) }),
      );
    const timer = setTimeout(ask, delayMs);
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [JSON.stringify(args)]);
  return state;
}

export function Files({ project }: { project: string }): JSX.Element {
  const [query, setQuery] = useState('');
  const [file, open] = useState<ResourceView>();
  const search = { kind: 'file', project, query, limit: 100 };
  const { data, problem } = useAnswer<{ resources: ResourceView[]; count: number }>(
    'search_webcodex_resources',
    search,
    TYPING_MS,
  );
  if (file) return <File file={file} onClose={() => open(undefined)} />;
  return (
    <>
      <input
        type="search"
        aria-label="Find a file"
        placeholder="Find a file by its path"
        value={query}
        onInput={({ currentTarget }) => setQuery(currentTarget.value)}
      />
      <Problem of={problem} />
      {data?.count === 0 && <Empty title="No file matches">Ignored files and secrets are never listed.</Empty>}
      {!!data?.count && (
        <ul class="card list scrolls">
          {data.resources.map((resource) => (
            <li key={resource.uri}>
              <div class="grow">
                <button class="plain" onClick={() => open(resource)}>
                  <code>
                    <Exact text={resource.name} />
                  </code>
                </button>
              </div>
              <AddToChat {...resource} />
            </li>
          ))}
          {data.count > data.resources.length && (
            <li class="quiet">{count(data.count - data.resources.length, 'more file')}: type more of the path.</li>
          )}
        </ul>
      )}
    </>
  );
}

function File({ file, onClose }: { file: ResourceView; onClose: () => void }): JSX.Element {
  const { data, problem } = useAnswer<{ text: string; end_line: number; total_lines: number }>(
    'read_webcodex_resource',
    { uri: file.uri },
  );
  return (
    <section class="card" aria-label={file.name}>
      <header>
        <button class="slim" onClick={onClose}>
          Back
        </button>
        <code class="grow">
          <Exact text={file.name} />
        </code>
        <AddToChat {...file} />
      </header>
      {problem && (
        <div class="pad">
          <Problem of={problem} />
        </div>
      )}
      {data && (
        <div class="scrolls" tabIndex={0}>
          <CodeTable path={file.name} text={data.text} />
        </div>
      )}
      {data && data.end_line < data.total_lines && (
        <p class="pad quiet">
          The first {data.end_line} of {count(data.total_lines, 'line')}.
        </p>
      )}
    </section>
  );
}
