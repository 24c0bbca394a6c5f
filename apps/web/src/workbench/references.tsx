import type { ResourceView } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { app } from '../host/host.js';
import { useAction } from '../shared/actions.js';

/** Each update replaces the last, so all that was added is sent each time. */
let added: ResourceView[] = [];

async function share(references: ResourceView[]): Promise<void> {
  const lines = references.map(({ uri, name }) => `${JSON.stringify(name)}: ${uri}`);
  const text = [
    'The user added these from the Workbench. To read one, use call_runtime_tool with read_webcodex_resource {uri}.',
    ...lines,
  ].join('\n');
  await app.updateModelContext({ content: references.length > 0 ? [{ type: 'text', text }] : [] });
  added = references;
}

/** Absent where the host cannot add to the model's context. */
export function AddToChat({ uri, name }: ResourceView): JSX.Element | null {
  const [, redraw] = useState(added);
  const { busy, problem, run } = useAction();
  if (!app.getHostCapabilities()?.updateModelContext) return null;
  const isAdded = added.some((reference) => reference.uri === uri);
  const toggle = async (): Promise<void> => {
    await share(isAdded ? added.filter((reference) => reference.uri !== uri) : [...added, { uri, name }]);
    redraw(added);
  };
  return (
    <button
      class="slim"
      aria-label={`Add ${name} to the chat`}
      aria-pressed={isAdded}
      title={problem}
      disabled={busy}
      onClick={() => run(toggle)}
    >
      {problem ? 'Failed: try again' : isAdded ? '✓ Added' : 'Add to chat'}
    </button>
  );
}
