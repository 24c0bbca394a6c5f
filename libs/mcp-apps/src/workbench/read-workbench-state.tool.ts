import type { Reader } from '@farhand/database';
import { Agents, Goals, Tasks, viewGoal } from '@farhand/goals';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError, listCodingAgents } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { Messages, Sessions } from '@farhand/sessions';
import { type Input, type ProjectHandle, Tool, type ToolCall, clamped, defineTool } from '@farhand/tooling';
import type { WorkbenchState } from '@farhand/view-models';
import { InjectRepository } from '@nestjs/typeorm';
import { z } from 'zod';
import { InstanceName } from '../instance-name.js';
import { WorkbenchSettings } from './workbench-settings.entity.js';

const MAX_PROJECTS = 200;

const spec = defineTool({
  name: 'read_workbench_state',
  description: 'For the Workbench: what it shows. offset pages the sessions.',
  category: 'apps',
  listing: 'app',
  scopes: ['runtime:read', 'project:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({ offset: z.int().min(0).default(0), limit: clamped(1, 50).default(20) }),
  output: z.custom<WorkbenchState>(),
});

type Part = Promise<Partial<WorkbenchState>>;

@Tool(spec)
export class ReadWorkbenchState {
  constructor(
    @InjectRepository(WorkbenchSettings) private readonly settings: Reader<WorkbenchSettings>,
    private readonly instance: InstanceName,
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
    private readonly messages: Messages,
    private readonly agents: Agents,
    private readonly goals: Goals,
    private readonly tasks: Tasks,
    private readonly hub: RunnerHub,
  ) {}

  async run(page: Input<typeof spec>, call: ToolCall): Promise<WorkbenchState> {
    const { principal, project, session } = call;
    const visible = (await this.projects.visibleTo(principal)).slice(0, MAX_PROJECTS);
    const projects = visible.map(async ({ id, key, name, role, runnerKey }) => ({
      ...{ id, name, role },
      project_ref: await this.projects.refOf(principal, { key }),
      online: this.hub.isOnline(runnerKey),
    }));
    const todos = project && session ? await this.messages.of(session.id) : undefined;
    return {
      instance_name: this.instance.text,
      display_name: (await this.settings.findOneBy({ ownerId: principal.ownerId }))?.displayName ?? this.instance.text,
      projects: await Promise.all(projects),
      session_id: session?.id,
      todos: todos
        ?.filter(({ kind, resolved }) => kind === 'todo' && !resolved)
        .map(({ id, text, author }) => ({ message_id: id, message: text, author })),
      ...(project && (await this.ofProject(project, page, call))),
      ...(principal.scopes.includes('communication:read') && (await this.ofAccount(page.limit, call))),
    };
  }

  private async ofProject(
    project: ProjectHandle,
    { offset, limit }: Input<typeof spec>,
    { principal, signal }: ToolCall,
  ): Part {
    const [sessions, count] = await this.sessions.ofProject(project, { skip: offset, take: limit });
    const ifAway = (error: unknown): [] => {
      if (error instanceof DomainError) return [];
      throw error;
    };
    return {
      project_ref: await this.projects.refOf(principal, project),
      sessions: sessions.map(({ id, title, closed, lastActiveAt }) => ({
        session_id: id,
        title,
        closed,
        last_active_at: lastActiveAt,
      })),
      next_offset: offset + limit < count ? offset + limit : undefined,
      providers: this.hub.isOnline(project.runnerKey)
        ? await this.hub.call(project, listCodingAgents, {}, signal).catch(ifAway)
        : [],
    };
  }

  private async ofAccount(limit: number, { principal, project }: ToolCall): Part {
    const [goals] = await this.goals.list(principal, { offset: 0, limit });
    const [tasks] = await this.tasks.list(principal, { projectKey: project?.key, offset: 0, limit });
    return {
      agents: await this.agents.list(principal),
      goals: goals.map(viewGoal),
      tasks: await Promise.all(tasks.map((task) => this.tasks.detailOf(task))),
    };
  }
}
