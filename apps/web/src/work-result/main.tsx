import type { DiffView, WorkResult } from '@farhand/view-models';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { type Selection, app, callTool, usePolled } from '../host/host.js';
import { start } from '../host/start.js';
import { ChangeTotals, FileDiff } from '../shared/diff/file-diff.js';
import { Badge, Card, Empty, Notice, Problem, count, inWords } from '../shared/elements.js';
import { Checks, Findings, Objections, Outputs, StateBadge } from '../shared/evidence.js';

const TOOL = 'get_work_result_state';
const FILES_AT_FIRST = 8;

function WorkResultCard({ session_id }: { session_id: string }): JSX.Element {
  const { data, problem, reload } = usePolled<{ work_result: WorkResult }>(TOOL, { session_id });
  if (!data)
    return problem ? (
      <Problem of={problem} retry={reload} />
    ) : (
      <p class="quiet" role="status">
        Loading…
      </p>
    );
  const result = data.work_result;
  const { title, project, workspace, decision, fingerprint, checks, task_outputs, console_url: url } = result;
  return (
    <>
      <header class="row">
        <div class="grow title">
          <h1>{title}</h1>
          <p class="quiet small">{[project, workspace?.branch, workspace?.status].filter(Boolean).join(' · ')}</p>
        </div>
        {decision && decision.fingerprint === fingerprint && (
          <Badge tone={decision.verdict === 'accepted' ? 'good' : 'warn'}>
            {inWords(decision.verdict)} by {decision.reviewer}
          </Badge>
        )}
        <StateBadge state={result.acceptance.state} />
      </header>
      <Problem of={problem} retry={reload} />
      {result.unavailable ? <Notice tone="warn">{result.unavailable}</Notice> : <Objections result={result} />}
      <Findings result={result} />
      {checks.length > 0 && (
        <Card title="Checks">
          <Checks checks={checks} />
        </Card>
      )}
      <Changes result={result} />
      {task_outputs && (
        <Card title="Outputs">
          <Outputs of={task_outputs} />
        </Card>
      )}
      {app.getHostCapabilities()?.openLinks ? (
        <div>
          <button class="primary" onClick={() => void app.openLink({ url })}>
            Review in the console
          </button>
        </div>
      ) : (
        <p class="quiet small">
          To accept it, open <code>{url}</code>
        </p>
      )}
    </>
  );
}

/** After a finish the sealed result is what is shown, until the reader asks for what has changed since. */
function Changes({ result }: { result: WorkResult }): JSX.Element | null {
  const [wantsLive, setWantsLive] = useState(false);
  const [wantsAll, setWantsAll] = useState(false);
  const hasMoved = result.sealed && result.fingerprint && result.sealed.fingerprint !== result.fingerprint;
  const sealed = wantsLive && hasMoved ? undefined : result.sealed;
  const { changes, fingerprint = '' } = sealed ?? result;
  if (!changes) return null;
  const load = async (path: string): Promise<DiffView> =>
    (
      await callTool<{ diff: DiffView }>(TOOL, {
        session_id: result.session_id,
        diff_of: { path, fingerprint, sealed_id: sealed?.id },
      })
    ).diff;
  const files = wantsAll ? changes.files : changes.files.slice(0, FILES_AT_FIRST);
  return (
    <div class="stack tight">
      <div class="row quiet">
        <ChangeTotals of={changes} />
        {sealed && <Badge tone="info">Revision {sealed.number}</Badge>}
      </div>
      {hasMoved && (
        <Notice
          tone="warn"
          action={
            <button class="slim" onClick={() => setWantsLive(!wantsLive)}>
              Show {wantsLive ? 'the revision' : 'it as it is now'}
            </button>
          }
        >
          The source has changed since the finish.
        </Notice>
      )}
      {files.map((file) => (
        <FileDiff key={`${fingerprint} ${file.path}`} file={file} load={load} />
      ))}
      {files.length < changes.files.length && (
        <div>
          <button class="slim" onClick={() => setWantsAll(true)}>
            Show {count(changes.files.length - files.length, 'more file')}
          </button>
        </div>
      )}
    </div>
  );
}

start(({ project, session_id }: Selection) =>
  session_id ? (
    <WorkResultCard session_id={session_id} />
  ) : (
    <Empty title={`No session on ${project ?? 'a project'}`}>
      A result belongs to a session. Ask the agent to present one.
    </Empty>
  ),
);
