import { type Call, FromText, IsWholeNumber, Operation, Operations } from '@farhand/admin';
import { Approvals } from '@farhand/approvals';
import { Goals, Tasks, viewGoal } from '@farhand/goals';
import { PublicAddress } from '@farhand/identity';
import { Jobs } from '@farhand/jobs';
import { InstanceName } from '@farhand/mcp-apps';
import { ProjectDirectory } from '@farhand/projects';
import { Decisions, Revisions, viewRevision } from '@farhand/review';
import { Sessions } from '@farhand/sessions';
import type { GoalsPage, Me, Overview } from '@farhand/view-models';
import { WorkflowConsole } from '@farhand/workflows';
import { Changes } from './changes.js';
import { PersonCalls } from './person-calls.js';
import { Rows } from './rows.js';
import { view } from './view.js';

const LISTED = 50;

class Since {
  @FromText(Number) @IsWholeNumber(0, Number.MAX_SAFE_INTEGER) since!: number;
}

@Operations('person')
export class HomeController {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly approvals: Approvals,
    private readonly decisions: Decisions,
    private readonly revisions: Revisions,
    private readonly jobs: Jobs,
    private readonly goals: Goals,
    private readonly tasks: Tasks,
    private readonly runs: WorkflowConsole,
    private readonly changes: Changes,
    private readonly calls: PersonCalls,
    private readonly rows: Rows,
    private readonly instance: InstanceName,
    private readonly address: PublicAddress,
  ) {}

  @Operation({ action: 'console.me', route: 'GET me', summary: 'Who is signed in.', output: view<Me>() })
  me({ credential: { principal, surfaces } }: Call): Promise<Me> {
    const may = {
      is_admin: surfaces.includes('admin'),
      has_account: surfaces.includes('account'),
      scopes: principal.scopes,
    };
    return Promise.resolve({
      username: principal.name,
      instance_name: this.instance.text,
      url: this.address.public,
      ...may,
    });
  }

  @Operation({
    action: 'console.changes',
    route: 'GET changes',
    summary: 'Waits for news.',
    input: Since,
    output: view<{ at: number }>(),
  })
  async changed(request: Call<Since>): Promise<{ at: number }> {
    return { at: await this.changes.after(request.input.since, this.calls.of(request)) };
  }

  @Operation({
    action: 'console.overview',
    route: 'GET overview',
    summary: 'What waits, and what runs.',
    output: view<Overview>(),
  })
  async overview({ credential: { principal } }: Call): Promise<Overview> {
    const projects = await this.projects.visibleTo(principal);
    const [approvals, requests, jobs, recent, checkpoints] = await Promise.all([
      this.approvals.waitingIn(projects),
      this.decisions.waitingIn(projects, LISTED),
      this.jobs.inProjects(projects, LISTED, { onlyActive: true }),
      this.sessions.recent(projects, { skip: 0, take: 15 }),
      this.runs.list(principal, { projects, limit: LISTED, waitsForPerson: true }),
    ]);
    const finished = await this.rows.sessions(
      await this.sessions.byIds(requests.map(({ sessionId }) => sessionId)),
      projects,
    );
    const revisions = await this.revisions.requested(requests);
    const reviews = requests.flatMap(({ sessionId }) => {
      const [row, revision] = [
        finished.find(({ id }) => id === sessionId),
        revisions.find((one) => one.sessionId === sessionId),
      ];
      return row && revision ? { ...row, revision: viewRevision(revision) } : [];
    });
    return {
      approvals: approvals.map((approval) => this.rows.approval(approval, projects)),
      checkpoints,
      reviews,
      jobs: jobs.map((job) => this.rows.job(job, projects)),
      sessions: await this.rows.sessions(recent, projects),
      has_projects: projects.length > 0,
    };
  }

  @Operation({
    action: 'console.goals',
    route: 'GET goals',
    summary: 'Your goals and tasks.',
    output: view<GoalsPage>(),
  })
  async goalsAndTasks({ credential: { principal } }: Call): Promise<GoalsPage> {
    const [goals] = await this.goals.list(principal, { offset: 0, limit: 100 });
    const [tasks] = await this.tasks.list(principal, { offset: 0, limit: LISTED });
    return { goals: goals.map(viewGoal), tasks: await Promise.all(tasks.map((task) => this.tasks.detailOf(task))) };
  }
}
