import type { Me, Overview } from '@farhand/view-models';
import { type JSX, render } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Badge, Empty, Notice } from '../shared/elements.js';
import { serverUrl } from './api.js';
import { type Live, Loaded, followChanges, useLive } from './live.js';
import { usePath } from './location.js';
import { AccountPage } from './pages/account.js';
import { AuditPage } from './pages/admin/audit.js';
import { AllProjectsPage } from './pages/admin/projects.js';
import { StoragePage } from './pages/admin/storage.js';
import { AllTokensPage } from './pages/admin/tokens.js';
import { UsersPage } from './pages/admin/users.js';
import { ApprovalPage } from './pages/approval.js';
import { GoalsPage } from './pages/goals.js';
import { InboxPage, countWaiting } from './pages/inbox.js';
import { JobPage } from './pages/job.js';
import { ProjectPage } from './pages/project.js';
import { ProjectsPage } from './pages/projects.js';
import { RunnersPage } from './pages/runners.js';
import { SessionPage } from './pages/session.js';
import { RunPage } from './pages/workflows/run.js';
import { RunsPage } from './pages/workflows/runs.js';

function pageAt([section = '', id = '', tab]: string[], me: Me, overview: Live<Overview>): JSX.Element {
  switch (section === 'admin' ? `admin/${id}` : section) {
    case '':
      return <InboxPage me={me} overview={overview} />;
    case 'projects':
      return id ? <ProjectPage projectKey={id} me={me} /> : <ProjectsPage me={me} />;
    case 'sessions':
      return <SessionPage id={id} tab={tab} />;
    case 'jobs':
      return <JobPage id={id} />;
    case 'approvals':
      return <ApprovalPage id={id} />;
    case 'runners':
      return <RunnersPage me={me} />;
    case 'workflows':
      return id ? <RunPage id={id} /> : <RunsPage />;
    case 'goals':
      return <GoalsPage />;
    case 'account':
      return <AccountPage me={me} />;
    case 'admin/users':
      return <UsersPage />;
    case 'admin/tokens':
      return <AllTokensPage me={me} />;
    case 'admin/members':
      return <AllProjectsPage selected={tab} />;
    case 'admin/audit':
      return <AuditPage />;
    case 'admin/storage':
      return <StoragePage selected={tab} />;
    default:
      return (
        <Empty title="There is no such page">
          <a href=".">Go to the inbox</a>
        </Empty>
      );
  }
}

function Console({ me }: { me: Me }): JSX.Element {
  const path = usePath();
  const overview = useLive<Overview>('console/overview');
  const [isUp, setUp] = useState(true);
  useEffect(() => void followChanges(setUp), []);
  const waiting = overview.data ? countWaiting(overview.data) : 0;
  const link = (to: string, label: string): JSX.Element => (
    <a href={to || '.'} aria-current={`${path.join('/')}/`.startsWith(`${to}/`) ? 'page' : undefined}>
      {label}
      {to === '' && waiting > 0 && <Badge tone="info">{waiting}</Badge>}
    </a>
  );
  return (
    <div class="shell">
      <button class="skip" onClick={() => document.querySelector('main')?.focus()}>
        Skip to the page
      </button>
      <aside class="side">
        <a class="brand" href=".">
          <img src="assets/icon.svg" alt="" width="22" height="22" />
          {me.instance_name}
        </a>
        <nav aria-label="Console">
          {[link('', 'Inbox'), link('projects', 'Projects'), link('runners', 'Runners')]}
          {[link('workflows', 'Workflows'), link('goals', 'Goals')]}
          {me.has_account && link('account', 'Account')}
          {me.is_admin && [
            <p>Admin</p>,
            link('admin/users', 'Users'),
            link('admin/tokens', 'Tokens'),
            link('admin/members', 'Members'),
            link('admin/audit', 'Audit'),
            link('admin/storage', 'Storage'),
          ]}
        </nav>
        <form class="row" method="post" action={serverUrl('sign-out?return_to=/console')}>
          <span class="grow quiet">{me.username}</span>
          <button class="slim">Sign out</button>
        </form>
      </aside>
      <main class="stack" tabIndex={-1}>
        {!isUp && (
          <Notice tone="warn">The server cannot be reached, so this page may be out of date. Trying again…</Notice>
        )}
        <div class="stack" key={path.slice(0, 2).join('/')}>
          {pageAt(path, me, overview)}
        </div>
      </main>
    </div>
  );
}

function Root(): JSX.Element {
  const me = useLive<Me>('console/me', 20_000);
  return me.data ? (
    <Console me={me.data} />
  ) : (
    <main>
      <Loaded from={me}>{() => null}</Loaded>
    </main>
  );
}

render(<Root />, document.body.appendChild(document.createElement('div')));
