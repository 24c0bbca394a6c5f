import type { Me } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask, type Fields } from '../../shared/actions.js';
import { Empty, Field } from '../../shared/elements.js';
import { change } from '../live.js';
import { Secret } from './layout.js';

export function ConnectRunner({ me }: { me: Me }): JSX.Element | null {
  const pair = async (fields: Fields): Promise<JSX.Element> => {
    const { code } = await change<{ code: string }>('POST', 'account/pairing-codes', {
      client_id: fields.text('name'),
    });
    return (
      <Secret text={`farhand connect ${me.url} . --code ${code}`}>
        Run this in the project's folder within 15 minutes.
      </Secret>
    );
  };
  if (!me.has_account) return null;
  return (
    <Ask label="Connect a runner" class="primary" title="Connect a runner" confirm="Get the command" act={pair}>
      <p class="quiet">
        A runner serves a folder from the machine that holds it. It only dials out. Give each folder's runner its own
        name.
      </p>
      <Field label="Name">
        <input
          name="name"
          required
          placeholder="laptop"
          autocapitalize="none"
          pattern="\s*\w[\w.\-]{0,63}\s*"
          title='Up to 64 letters, digits, dots, "-" or "_"'
        />
      </Field>
    </Ask>
  );
}

export function NoProjects({ me }: { me: Me }): JSX.Element {
  return (
    <div class="card">
      <Empty title="No projects yet">
        <div class="stack tight">
          <p>Connect a runner for a folder of yours, or ask a maintainer to add you to theirs.</p>
          <div>
            <ConnectRunner me={me} />
          </div>
        </div>
      </Empty>
    </div>
  );
}
