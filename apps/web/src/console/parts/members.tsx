import type { JSX } from 'preact';
import { Ask, useAction } from '../../shared/actions.js';
import { Badge, Card, Field, Problem } from '../../shared/elements.js';
import { route } from '../api.js';
import { change } from '../live.js';
import { Paged } from './paged.js';

const ROLES = ['viewer', 'developer', 'maintainer'].map((role) => <option>{role}</option>);

interface Member {
  username: string;
  role: string;
  is_owner: boolean;
}

/** `base` is the project's members route, in the admin's API or the account's. */
export function Members({ base, mayChange }: { base: string; mayChange: boolean }): JSX.Element {
  const { problem, run } = useAction();
  const set = (username: string, role: string, if_absent = false): Promise<void> =>
    change('PUT', base + route`/${username}`, { role, if_absent });
  const add = (
    <Ask
      label="Add"
      of="a member"
      class="slim"
      title="Add a member"
      act={(fields) => set(fields.text('username'), fields.text('role'), true)}
    >
      <Field label="Username">
        <input name="username" required autocapitalize="none" />
      </Field>
      <Field label="Role">
        <select name="role">{ROLES}</select>
      </Field>
      <p class="quiet">
        A viewer reads. A developer also edits, runs commands and reviews. A maintainer also sets members and policy.
      </p>
    </Ask>
  );
  const controls = ({ username, role }: Member): JSX.Element => (
    <>
      <select
        aria-label={`Role of ${username}`}
        value={role}
        onChange={({ currentTarget: { value } }) => run(() => set(username, value))}
      >
        {ROLES}
      </select>
      <Ask
        label="Remove"
        of={username}
        class="slim danger"
        title={`Remove ${username}?`}
        act={() => change('DELETE', base + route`/${username}`)}
      >
        <p>They and their agents lose the project from their next call.</p>
      </Ask>
    </>
  );
  return (
    <Card title="Members" aside={mayChange && add}>
      <Problem of={problem} />
      <Paged<Member> key={base} route={base}>
        {(members) => (
          <ul class="list">
            {members.map((member) => (
              <li key={member.username}>
                <span class="grow">{member.username}</span>
                {mayChange && !member.is_owner ? (
                  controls(member)
                ) : (
                  <Badge>{member.is_owner ? 'owner' : member.role}</Badge>
                )}
              </li>
            ))}
          </ul>
        )}
      </Paged>
    </Card>
  );
}
