import type { AccessView, GrantList, GrantRow, ProjectDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Ask } from '../../shared/actions.js';
import { Badge, Card, Exact, Notice, Time } from '../../shared/elements.js';
import { route } from '../api.js';
import { Loaded, change, useLive } from '../live.js';

const KINDS = [
  ['hosts', 'Connect to'],
  ['read', 'Read'],
  ['write', 'Read and write'],
  ['env', 'See the variable'],
] as const;

export function Confined({ sandboxed }: { sandboxed: boolean }): JSX.Element {
  return <Badge tone={sandboxed ? 'good' : 'warn'}>{sandboxed ? 'Sandboxed' : 'Not confined'}</Badge>;
}

/** One line for each thing that is opened. */
export function Opened({ access }: { access: AccessView }): JSX.Element {
  return (
    <ul class="opened">
      {access.unconfined && (
        <li>
          <strong>Run without the sandbox</strong>
        </li>
      )}
      {KINDS.flatMap(([kind, label]) =>
        (access[kind] ?? []).map((name) => (
          <li>
            {label}{' '}
            <code>
              <Exact text={name} />
            </code>
            {kind === 'hosts' && !/:\d+$/.test(name) && <span class="quiet"> on ports 80 and 443</span>}
          </li>
        )),
      )}
    </ul>
  );
}

/** What confines a project's commands, and what the runner's owner has opened. */
export function Sandbox({ project }: { project: ProjectDetail }): JSX.Element {
  const { sandboxed, confinement, may_ask: mayAsk } = project;
  return (
    <Card title="Sandbox" aside={<Confined sandboxed={sandboxed} />}>
      <div class="pad stack">
        <p class="small">{confinement ?? 'This runner is too old to say what it confines.'}</p>
        {mayAsk !== undefined && <Grants project={project} />}
      </div>
    </Card>
  );
}

function Grants({ project }: { project: ProjectDetail }): JSX.Element {
  const { key, owner, role, may_ask: mayAsk } = project;
  const base = route`console/projects/${key}/grants`;
  const show = ({ grants, unavailable }: GrantList): JSX.Element => {
    if (unavailable) return <Notice>{unavailable}</Notice>;
    return (
      <>
        {!mayAsk && (
          <p class="quiet small">
            Agents cannot ask for more{grants.length > 0 && ', and these grants are ignored'}, until the runner has{' '}
            <code>allow_asking</code>.
          </p>
        )}
        {mayAsk && grants.length === 0 && (
          <p class="quiet small">Nothing is granted. An agent can ask {owner} for more.</p>
        )}
        {grants.map((grant) => (
          <Granted key={grant.id} grant={grant} base={role === 'maintainer' ? base : undefined} />
        ))}
      </>
    );
  };
  return <Loaded from={useLive<GrantList>(base, 1000)}>{show}</Loaded>;
}

/** `base` is the grants' route, for someone who may withdraw them. */
function Granted({ grant, base }: { grant: GrantRow; base: string | undefined }): JSX.Element {
  const { id, access, command, granted_by, granted_at, expires_at } = grant;
  return (
    <div class="block field" role="group" aria-label="Grant">
      <Opened access={access} />
      <div class="small">
        {command === undefined ? (
          'For every command'
        ) : (
          <>
            For {expires_at ? 'one run' : 'every run'} of{' '}
            <code>
              <Exact text={command} />
            </code>
          </>
        )}
      </div>
      <div class="row">
        <span class="grow quiet small">
          By {granted_by}, <Time at={granted_at} />
          {expires_at && (
            <>
              {' '}
              · expires <Time at={expires_at} />
            </>
          )}
        </span>
        {base && (
          <Ask
            label="Withdraw"
            class="slim danger"
            title="Withdraw this grant?"
            act={() => change('DELETE', base + route`/${id}`)}
          >
            <Opened access={access} />
            <p>New commands go without it. One that is already running may keep it until it is stopped.</p>
          </Ask>
        )}
      </div>
    </div>
  );
}
