import type { JSX } from 'preact';
import { Ask, type Fields } from '../../../shared/actions.js';
import { Badge, Empty, Field } from '../../../shared/elements.js';
import { route } from '../../api.js';
import { change } from '../../live.js';
import { Heading, Secret, Table } from '../../parts/layout.js';
import { Paged } from '../../parts/paged.js';

interface User {
  username: string;
  role: string;
  email: string | null;
  disabled: boolean;
}

const profileOf = (fields: Fields): object => ({ role: fields.text('role'), email: fields.text('email') || null });

async function invite(username: string): Promise<JSX.Element> {
  const { url } = await change<{ url: string }>('POST', route`admin/users/${username}/invitation`, {});
  return <Secret text={url}>Send this link to {username}. It works once, within three days.</Secret>;
}

async function add(fields: Fields): Promise<JSX.Element> {
  return invite(
    (await change<User>('POST', 'admin/users', { username: fields.text('username'), ...profileOf(fields) })).username,
  );
}

export function UsersPage(): JSX.Element {
  return (
    <>
      <Heading title="Users" about="Everyone who can sign in or hold a token.">
        <Ask label="Add a user" class="primary" title="Add a user" confirm="Add and invite" act={add}>
          <Field label="Username">
            <input name="username" required autocapitalize="none" />
          </Field>
          <Profile />
        </Ask>
      </Heading>
      <div class="card">
        <Paged<User> route="admin/users">
          {(users) => (
            <Table
              rows={users}
              idOf={({ username }) => username}
              empty={<Empty title="No users" />}
              columns={{
                User: ({ username }) => username,
                Email: ({ email }) => email,
                Role: ({ role }) => role,
                Status: ({ disabled }) => (
                  <Badge tone={disabled ? undefined : 'good'}>{disabled ? 'Disabled' : 'Active'}</Badge>
                ),
                '': (user) => <Buttons {...user} />,
              }}
            />
          )}
        </Paged>
      </div>
    </>
  );
}

function Buttons(user: User): JSX.Element {
  const { username, disabled } = user;
  const update = (changes: object): Promise<void> => change('PATCH', route`admin/users/${username}`, changes);
  const verb = disabled ? 'Enable' : 'Disable';
  return (
    <>
      <Ask
        label="Edit"
        of={username}
        class="slim"
        title={`Edit ${username}`}
        confirm="Save"
        act={(fields) => update(profileOf(fields))}
      >
        <Profile {...user} />
      </Ask>
      <Ask
        label="Invite"
        of={username}
        class="slim"
        disabled={disabled}
        title={`Invite ${username}`}
        confirm="Make a link"
        act={() => invite(username)}
      >
        <p>With the link they set up, or reset, how they sign in.</p>
      </Ask>
      <Ask
        label={verb}
        of={username}
        class={disabled ? 'slim' : 'slim danger'}
        title={`${verb} ${username}?`}
        act={() => update({ disabled: !disabled })}
      >
        <p>Their tokens, apps and runners {disabled ? 'work again' : 'stop working at once'}.</p>
      </Ask>
    </>
  );
}

function Profile({ role = 'user', email }: Partial<User>): JSX.Element {
  return (
    <>
      <Field label="Email (for single sign-on and commits)">
        <input name="email" type="email" defaultValue={email ?? ''} />
      </Field>
      <Field label="Role">
        <select name="role" defaultValue={role}>
          <option>user</option>
          <option>admin</option>
        </select>
      </Field>
    </>
  );
}
