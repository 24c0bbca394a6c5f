import type { Me, RunnerRow } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Empty, Time } from '../../shared/elements.js';
import { Loaded, useLive } from '../live.js';
import { ConnectRunner } from '../parts/connect-runner.js';
import { Heading, Presence, Table } from '../parts/layout.js';
import { Confined } from '../parts/sandbox.js';

export function RunnersPage({ me }: { me: Me }): JSX.Element {
  return (
    <>
      <Heading title="Runners" about="The machines that hold the code.">
        <ConnectRunner me={me} />
      </Heading>
      <Loaded from={useLive<RunnerRow[]>('console/runners')}>
        {(runners) => (
          <div class="card">
            <Table
              rows={runners}
              idOf={({ owner, client_id }) => `${owner} ${client_id}`}
              empty={<Empty title="No runners yet">Connect one on the machine that holds your code.</Empty>}
              columns={{
                Runner: ({ client_id, version, platform }) => (
                  <div>
                    {client_id}
                    <div class="quiet small">
                      {version} · {platform}
                    </div>
                  </div>
                ),
                Owner: ({ owner }) => owner,
                Projects: ({ projects }) => (
                  <span>
                    {projects.map(({ key, name }, at) => [at > 0 && ', ', <a href={`projects/${key}`}>{name}</a>])}
                  </span>
                ),
                Commands: ({ sandboxed, confinement }) => (
                  <div>
                    <Confined sandboxed={sandboxed} />
                    {confinement && <div class="quiet small confinement">{confinement}</div>}
                  </div>
                ),
                Status: ({ online, last_seen_at }) => (
                  <span>
                    <Presence online={online} />{' '}
                    {!online && (
                      <span class="quiet small">
                        <Time at={last_seen_at} />
                      </span>
                    )}
                  </span>
                ),
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
