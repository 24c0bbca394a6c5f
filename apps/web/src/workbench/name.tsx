import type { WorkbenchState } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { callTool } from '../host/host.js';
import { useAction } from '../shared/actions.js';
import { Problem } from '../shared/elements.js';

/** The server's name, which each person may replace with their own. A host's sandbox may forbid forms, so there is none. */
export function Name({
  state,
  about,
  onSaved,
}: {
  state: WorkbenchState;
  about: string;
  onSaved: () => void;
}): JSX.Element {
  const [draft, setDraft] = useState<string>();
  const { busy, problem, run } = useAction();
  const save = (): void =>
    run(async () => {
      await callTool('update_workbench_settings', { display_name: draft?.trim() ? draft : null });
      setDraft(undefined);
      onSaved();
    });
  if (draft === undefined) {
    return (
      <header class="row">
        <div class="grow">
          <h1>{state.display_name}</h1>
          <p class="quiet small">{about}</p>
        </div>
        <button class="slim" onClick={() => setDraft(state.display_name)}>
          Rename
        </button>
      </header>
    );
  }
  return (
    <header class="stack tight">
      <div class="row">
        <input
          class="grow"
          aria-label="Your name for this server"
          placeholder={state.instance_name}
          maxLength={80}
          value={draft}
          onInput={({ currentTarget }) => setDraft(currentTarget.value)}
          onKeyDown={({ key }) => key === 'Enter' && save()}
        />
        <button class="primary" disabled={busy} onClick={save}>
          Save
        </button>
        <button onClick={() => setDraft(undefined)}>Cancel</button>
      </div>
      <Problem of={problem} />
    </header>
  );
}
