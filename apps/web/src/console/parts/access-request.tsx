import type { AccessRequestView, ApprovalDetail } from '@farhand/view-models';
import type { JSX } from 'preact';
import { Card, Notice, Problem } from '../../shared/elements.js';
import { Answer, type Choice, Texts } from './answer.js';
import { jobPage } from './lists.js';
import { Opened } from './sandbox.js';

const ONCE: Choice = { label: 'Grant once', verb: 'grant', body: { extent: 'once' } };
const FOR_THE_PROJECT: Choice = { label: 'Grant for the project', verb: 'grant', body: { extent: 'project' } };

interface Props {
  approval: ApprovalDetail;
  request: AccessRequestView;
}

/** The answer comes last, so that whoever gives it has passed the whole command. */
export function AccessRequest({ approval, request }: Props): JSX.Element {
  const { access, reason, job_id, command, owner } = request;
  const { status, result, project } = approval;
  return (
    <>
      <Card title="What would be opened">
        <div class="pad stack">
          <Opened access={access} />
          {access.unconfined ? (
            <Notice tone="warn">
              The command then runs as {owner}, with all the files, secrets and network of the runner's account. So do
              the project's scripts that it starts, which the agent can edit before each run.
            </Notice>
          ) : (
            <p class="quiet">
              The agent can edit the project's scripts, so it can use this for more than the reason that it gives.
              {access.write && ' What it writes there stays, and other programs may run it outside the sandbox.'}
            </p>
          )}
          {reason && <Texts of={[["The agent's own words, which nobody has checked", reason]]} />}
        </div>
      </Card>
      {command && (
        <Card
          title="The command, as the runner recorded it"
          aside={job_id && <a href={jobPage(job_id)}>Open the log</a>}
        >
          <div class="pad stack">
            <Texts of={Object.entries(command)} />
          </div>
        </Card>
      )}
      {status !== 'expired' && (
        <Card title="Answer">
          <div class="pad stack">
            {status === 'waiting' && (
              <p>
                {command ? (
                  <>
                    <strong>Once</strong> is the next run of exactly this command, within an hour.
                  </>
                ) : (
                  'There is no recorded command to grant it to once.'
                )}{' '}
                <strong>For the project</strong> is{' '}
                {access.unconfined ? 'every run of exactly this command' : 'every command'} in {project.name} and the
                worktrees that share its grants, whoever's agent runs it, until it is withdrawn on the project's page.
              </p>
            )}
            <Answer approval={approval} choices={command ? [ONCE, FOR_THE_PROJECT] : [FOR_THE_PROJECT]} />
            <Problem of={result?.success === false ? result.text.split('\n')[0] : undefined} />
          </div>
        </Card>
      )}
    </>
  );
}
