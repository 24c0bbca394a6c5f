import type { Me } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask } from '../../shared/actions.js';
import { Card, Empty, Time, count } from '../../shared/elements.js';
import { serverUrl } from '../api.js';
import { change } from '../live.js';
import { Heading, Table } from '../parts/layout.js';
import { Paged } from '../parts/paged.js';
import { Tokens } from '../parts/tokens.js';

interface Grant {
  id: string;
  client_name: string;
  scopes: string[];
  last_used_at: string | null;
}

export function AccountPage({ me }: { me: Me }): JSX.Element {
  return (
    <>
      <Heading title="Account" about={`Everything that can act as ${me.username}.`}>
        <a class="button" href={serverUrl('sign-in')}>
          Sign-in settings
        </a>
      </Heading>
      <Card title="Connected apps">
        <Paged<Grant> route="account/grants">
          {(grants) => (
            <Table
              rows={grants}
              idOf={({ id }) => id}
              empty={
                <Empty title="No connected apps">
                  Add <code>{me.url}/mcp</code> to ChatGPT or Claude, and it will ask you here.
                </Empty>
              }
              columns={{
                App: ({ client_name }) => <bdi>{client_name}</bdi>,
                Allowed: ({ scopes }) => <span title={scopes.join(' ')}>{count(scopes.length, 'scope')}</span>,
                'Last used': ({ last_used_at: at }) => (at ? <Time at={at} /> : 'Never'),
                '': ({ id, client_name }) => (
                  <Ask
                    label="Disconnect"
                    of={client_name}
                    class="slim danger"
                    title="Disconnect this app?"
                    act={() => change('DELETE', `account/grants/${id}`)}
                  >
                    <p>It is refused from its next call, until you connect it again.</p>
                  </Ask>
                ),
              }}
            />
          )}
        </Paged>
      </Card>
      <Tokens area="account" me={me} />
    </>
  );
}
