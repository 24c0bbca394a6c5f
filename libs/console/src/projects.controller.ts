import {
  type Call,
  FromText,
  IsWholeNumber,
  MayBeLeftOut,
  Operation,
  Operations,
  PolicyChanges,
  policyFrom,
  viewPolicy,
} from '@farhand/admin';
import { Users } from '@farhand/identity';
import { Jobs } from '@farhand/jobs';
import { Policies } from '@farhand/policies';
import { ProjectDirectory } from '@farhand/projects';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { Sessions } from '@farhand/sessions';
import { requireRole } from '@farhand/tooling';
import type { ProjectDetail, ProjectRow, RunnerRow } from '@farhand/view-models';
import { Rows, refTo } from './rows.js';
import { view } from './view.js';

const PAGE = 20;

class SessionsPage {
  @MayBeLeftOut() @FromText(Number) @IsWholeNumber(0, 100_000) page = 0;
}

@Operations('person')
export class ProjectsController {
  constructor(
    private readonly projects: ProjectDirectory,
    private readonly runners: RunnerDirectory,
    private readonly sessions: Sessions,
    private readonly policies: Policies,
    private readonly jobs: Jobs,
    private readonly users: Users,
    private readonly hub: RunnerHub,
    private readonly rows: Rows,
  ) {}

  @Operation({
    action: 'console.projects',
    route: 'GET projects',
    summary: 'Your projects.',
    output: view<ProjectRow[]>(),
  })
  async list({ credential }: Call): Promise<ProjectRow[]> {
    return this.rows.projects(await this.projects.visibleTo(credential.principal));
  }

  @Operation({
    action: 'console.project',
    route: 'GET projects/:project',
    summary: 'One, by key.',
    input: SessionsPage,
    output: view<ProjectDetail>(),
  })
  async one({ input, params, credential }: Call<SessionsPage, 'project'>): Promise<ProjectDetail> {
    const project = await this.projects.byKey(credential.principal, params.project);
    const [row] = (await this.rows.projects([project])) as [ProjectRow];
    const sessions = await this.sessions.recent([project], { skip: input.page * PAGE, take: PAGE + 1 });
    const facts = (await this.runners.byKey(project.runnerKey))?.facts;
    return {
      ...row,
      ref: await this.projects.refOf(credential.principal, project),
      is_worktree: project.sourceKey !== null,
      sandboxed: facts?.sandboxed ?? false,
      confinement: facts?.confinement,
      may_ask: facts?.mayAsk,
      policy: viewPolicy(await this.policies.own(project)),
      policy_in_force: viewPolicy({
        ...(await this.policies.inForce(project)),
        prefixes: await this.policies.heldBackByOthers(project),
      }),
      sessions: await this.rows.sessions(sessions.slice(0, PAGE), [project]),
      has_more_sessions: sessions.length > PAGE,
      jobs: (await this.jobs.inProjects([project], 10)).map((job) => this.rows.job(job, [project])),
    };
  }

  @Operation({
    action: 'policy.set',
    route: 'PATCH projects/:project/policy',
    summary: 'For its maintainers.',
    input: PolicyChanges,
  })
  async setPolicy({ input, params, credential, subject }: Call<PolicyChanges, 'project'>): Promise<void> {
    const project = await this.projects.byKey(credential.principal, params.project);
    requireRole(project, 'maintainer');
    Object.assign(subject, { project: project.id, detail: JSON.stringify(input) });
    await this.policies.set(project, policyFrom(input));
  }

  @Operation({
    action: 'console.runners',
    route: 'GET runners',
    summary: 'Your runners, and those of your projects.',
    output: view<RunnerRow[]>(),
  })
  async listRunners({ credential: { principal } }: Call): Promise<RunnerRow[]> {
    const projects = await this.projects.visibleTo(principal);
    const runners = await this.runners.select(principal, projects, []);
    const nameOf = await this.users.namesOf(runners.map(({ ownerId }) => ownerId));
    return runners.map(
      ({ key, clientId, ownerId, lastSeenAt, facts: { version, platform, sandboxed, confinement } }) => ({
        ...{ version, platform, sandboxed, confinement },
        client_id: clientId,
        owner: nameOf(ownerId),
        online: this.hub.isOnline(key),
        last_seen_at: lastSeenAt,
        projects: projects.filter(({ runnerKey }) => runnerKey === key).map((project) => refTo(project.key, [project])),
      }),
    );
  }
}
