import type { Me } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Ask, type Fields } from '../../shared/actions.js';
import { Badge, Card, Empty, Field, Time, count } from '../../shared/elements.js';
import { change } from '../live.js';
import { Secret, Table } from './layout.js';
import { Paged } from './paged.js';

interface Token {
  id: string;
  username: string;
  kind: string;
  name: string | null;
  scopes: string[];
  client_id: string | null;
  expires_at: string | null;
  last_used_at: string | null;
  user_disabled?: boolean;
}

/** Everyone's tokens for an admin, or one's own. */
export function Tokens({ area, me }: { area: 'admin' | 'account'; me: Me }): JSX.Element {
  const base = `${area}/tokens`;
  const shown = ({ token }: { token: string }): JSX.Element => (
    <Secret text={token}>Copy it now. It is not shown again.</Secret>
  );
  const issue = async (fields: Fields): Promise<JSX.Element> => {
    const terms = {
      name: fields.text('name'),
      scopes: fields.all('scope'),
      expires_in_days: Number(fields.text('days')) || undefined,
    };
    return shown(await change('POST', base, { ...terms, username: fields.text('username') || undefined }));
  };
  const add = (
    <Ask label="New token" class="slim" title="New token" confirm="Issue" act={issue}>
      {area === 'admin' && (
        <Field label="Username">
          <input name="username" required autocapitalize="none" />
        </Field>
      )}
      <Field label="What it is for">
        <input name="name" required maxLength={100} placeholder="Editor on my laptop" />
      </Field>
      <Field label="Expires after">
        <select name="days">
          {[90, 30, 7, 365].map((days) => (
            <option value={days}>{days} days</option>
          ))}
          <option value="">Never</option>
        </select>
      </Field>
      <Scopes scopes={me.scopes} offersAdmin={area === 'admin'} />
    </Ask>
  );
  const use = ({ kind, client_id, scopes }: Token): JSX.Element =>
    kind === 'runner' ? (
      <>Runner {client_id}</>
    ) : (
      <span title={scopes.join(' ')}>{scopes.length > 2 ? count(scopes.length, 'scope') : scopes.join(', ')}</span>
    );
  const buttons = ({ id, name }: Token): JSX.Element => (
    <>
      <Ask
        label="Rotate"
        of={name ?? id}
        class="slim"
        title={`Rotate ${name ?? id}`}
        act={async () => shown(await change('POST', `${base}/${id}/rotate`, {}))}
      >
        <p>The old one stops working at once, and you get a new one on the same terms.</p>
      </Ask>
      <Ask
        label="Revoke"
        of={name ?? id}
        class="slim danger"
        title="Revoke this token?"
        act={() => change('DELETE', `${base}/${id}`)}
      >
        <p>Whatever uses it is refused from its next call.</p>
      </Ask>
    </>
  );
  return (
    <Card title={area === 'admin' ? 'Issued' : 'Tokens'} aside={add}>
      <Paged<Token> route={base}>
        {(tokens) => (
          <Table
            rows={tokens}
            idOf={({ id }) => id}
            empty={
              <Empty title="No tokens">
                A client that can send a header uses one. ChatGPT and Claude sign in instead.
              </Empty>
            }
            columns={{
              Token: ({ name, id }) => (
                <div>
                  {name}
                  <div class="quiet">
                    <code>{id}</code>
                  </div>
                </div>
              ),
              ...(area === 'admin' && {
                User: ({ username, user_disabled }: Token) => (
                  <div>
                    {username} {user_disabled && <Badge tone="warn">User disabled</Badge>}
                  </div>
                ),
              }),
              For: use,
              'Last used': ({ last_used_at: at }) => (at ? <Time at={at} /> : 'Never'),
              Expires: ({ expires_at: at }) => (at ? <Time at={at} /> : 'Never'),
              '': buttons,
            }}
          />
        )}
      </Paged>
    </Card>
  );
}

/** The scope `admin` goes with no other, so it takes their place. */
function Scopes({ scopes, offersAdmin }: { scopes: readonly string[]; offersAdmin: boolean }): JSX.Element {
  const [isForAdmin, setForAdmin] = useState(false);
  return (
    <fieldset aria-label="Scopes">
      {offersAdmin && (
        <label class="choice">
          <input
            type="checkbox"
            name="scope"
            value="admin"
            onChange={({ currentTarget }) => setForAdmin(currentTarget.checked)}
          />
          <span>
            <code>admin</code> <span class="quiet">manages the server, and calls no tools</span>
          </span>
        </label>
      )}
      {!isForAdmin &&
        scopes.map((scope) => (
          <label class="choice">
            <input type="checkbox" name="scope" value={scope} defaultChecked />
            <code>{scope}</code>
          </label>
        ))}
    </fieldset>
  );
}
