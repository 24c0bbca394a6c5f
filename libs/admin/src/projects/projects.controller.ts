import { Users } from '@farhand/identity';
import { PROJECT_STATUSES, type Project, ProjectCatalogue, type ProjectStatus } from '@farhand/projects';
import { registerProject } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { IsBoolean, IsIn, Matches } from 'class-validator';
import { z } from 'zod';
import { IsLine, MayBeLeftOut } from '../operations/input.js';
import { ListOf, type Listed, UserPageQuery, listed, ownerIn } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

class ProjectQuery extends UserPageQuery {
  @MayBeLeftOut() @IsIn(PROJECT_STATUSES) status?: ProjectStatus;
}

class NewProject {
  @IsLine(64) runner!: string;

  @Matches(/^\w[\w-]{0,63}$/, { message: '$property must be 1 to 64 letters, digits, "-" or "_"' })
  id!: string;

  @IsLine(4096) path!: string;
  @MayBeLeftOut() @IsLine(120) name?: string;
  @MayBeLeftOut() @IsLine(500) description?: string;
  @MayBeLeftOut() @IsBoolean() read_only = false;
}

class ProjectChanges {
  @IsBoolean() disabled!: boolean;
}

const ProjectView = z.object({
  id: z.string(),
  key: z.string().describe('Names the project in a path where two owners use the same id.'),
  name: z.string(),
  owner: z.string(),
  path: z.string(),
  status: z.enum(PROJECT_STATUSES),
  online: z.boolean(),
  read_only: z.boolean(),
  worktree_of: z.string().nullable(),
});
type ProjectView = z.infer<typeof ProjectView>;

@Operations('admin')
export class ProjectsController {
  constructor(
    private readonly catalogue: ProjectCatalogue,
    private readonly runners: RunnerDirectory,
    private readonly hub: RunnerHub,
    private readonly users: Users,
  ) {}

  @Operation({
    action: 'project.list',
    route: 'GET projects',
    summary: 'Projects, by id. username narrows them to one owner.',
    input: ProjectQuery,
    output: ListOf(ProjectView),
  })
  async list({ input }: Call<ProjectQuery>): Promise<Listed<ProjectView>> {
    const page = await this.catalogue.list({ ownerId: await ownerIn(input, this.users), status: input.status }, input);
    const nameOf = await this.users.namesOf(page.rows.map(({ ownerId }) => ownerId));
    return listed(page, (project) => this.view(project, nameOf(project.ownerId)));
  }

  @Operation({
    action: 'project.register',
    route: 'POST projects',
    summary: "Serve a folder on a runner, named by its id or client id. The path must be within the runner's roots.",
    input: NewProject,
    output: ProjectView,
  })
  async register({ input, subject }: Call<NewProject>): Promise<ProjectView> {
    const { id, path, name = id, description, read_only } = input;
    subject.target = path;
    const { key, ownerId } = await this.runners.named(input.runner);
    const registration = { id, path, name, description, allowPatch: !read_only, overwrite: false };
    await this.hub.callRunner(key, registerProject, registration);
    const project = await this.catalogue.adopt(key, id);
    subject.project = project.id;
    return this.view(project, await this.users.nameOf(ownerId));
  }

  @Operation({
    action: 'project.update',
    route: 'PATCH projects/:project',
    summary: 'Disable a project and its worktrees, or bring a disabled or removed one back.',
    input: ProjectChanges,
    output: ProjectView,
  })
  async update({ input, params, subject }: Call<ProjectChanges, 'project'>): Promise<ProjectView> {
    const project = await this.catalogue.named(params.project);
    project.status = input.disabled ? 'disabled' : 'active';
    Object.assign(subject, { project: project.id, detail: project.status });
    await this.catalogue.setStatus(project, project.status);
    return this.view(project, await this.users.nameOf(project.ownerId));
  }

  @Operation({
    action: 'project.remove',
    route: 'DELETE projects/:project',
    summary: 'End all access to a project and drop its members. No file is deleted.',
  })
  async remove({ params, subject }: Call<undefined, 'project'>): Promise<void> {
    const project = await this.catalogue.named(params.project);
    subject.project = project.id;
    await this.catalogue.remove(project);
  }

  private view({ id, key, name, root, status, runnerKey, allowPatch, worktree }: Project, owner: string): ProjectView {
    const state = { status, online: this.hub.isOnline(runnerKey), read_only: !allowPatch };
    return { id, key, name, owner, path: root, ...state, worktree_of: worktree?.source ?? null };
  }
}
