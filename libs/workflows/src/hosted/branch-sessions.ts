import { ProjectDirectory } from '@farhand/projects';
import { DomainError, clip } from '@farhand/protocol';
import type { WorkflowRequest } from '@farhand/session-lifecycle';
import { Sessions } from '@farhand/sessions';
import type { SessionCall, ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { In, Like, Not } from 'typeorm';
import { bindBranch } from '../engine/branches.js';
import { stillOpen } from '../engine/checkpoints.js';
import { Definitions } from '../runs/definitions.js';
import { sessionsOf } from '../runs/position.js';
import { RunHost } from '../runs/run-host.js';
import type { Branch } from '../runs/run-state.js';
import { RunStore } from '../runs/run-store.js';
import { WorkflowRun } from '../runs/run.entity.js';
import { Runs } from '../runs/runs.js';

export interface BranchOfRun {
  run: WorkflowRun;
  branch: Branch;
}

/** The coding sessions of branches that have a worktree. `work_on_project` makes both, under its usual rules. */
@Injectable()
export class BranchSessions {
  constructor(
    private readonly store: RunStore,
    private readonly runs: Runs,
    private readonly definitions: Definitions,
    private readonly host: RunHost,
    private readonly projects: ProjectDirectory,
    private readonly sessions: Sessions,
  ) {}

  /** The branch that a session was opened for, while its run goes on and has opened no later fan. */
  async of({ principal, project, session }: SessionCall): Promise<BranchOfRun | undefined> {
    if (project.governingKey === project.key) return undefined;
    const kin = (await this.projects.visibleTo(principal)).filter(
      ({ governingKey }) => governingKey === project.governingKey,
    );
    const runs = await this.store.runs.findBy({
      projectKey: In(kin.map(({ key }) => key)),
      status: Not('completed'),
      state: Like(`%${session.id}%`),
    });
    return runs.flatMap((run) =>
      (run.state.fan?.branches ?? [])
        .filter((branch) => branch.session?.id === session.id)
        .map((branch) => ({ run, branch })),
    )[0];
  }

  /** Those of these branches that can go on in their sessions: those are open, and their worktrees are still served. */
  async atWork({ principal }: ToolCall, branches: Branch[]): Promise<Set<string>> {
    const ids = sessionsOf(branches);
    if (ids.length === 0) return new Set();
    const [sessions, projects] = await Promise.all([this.sessions.byIds(ids), this.projects.visibleTo(principal)]);
    const usable = sessions.filter(
      ({ closed, projectKey }) => !closed && projects.some(({ key }) => key === projectKey),
    );
    return new Set(branches.filter(({ session }) => usable.some(({ id }) => id === session?.id)).map(({ id }) => id));
  }

  /** `workflow` is `<run>/<branch>`. This refuses what it can before the worktree is made, and returns what then binds it. */
  async prepare(
    call: ToolCall,
    { project, workflow: name = '', mode, baseRef }: WorkflowRequest,
  ): Promise<(inSession: SessionCall) => Promise<BranchOfRun>> {
    const [index = '', id] = name.split(/\/(.*)/s);
    const found = await this.store.runs.findOneBy({ id: index, projectKey: project.key });
    // Whoever may use a session may move its run, and any other run is its owner's.
    const run = found?.stepped ? found : await this.runs.own(call, index);
    const branch = withWorktree(run, id);
    if (!branch) throw notAsGiven(name);
    // A session answers only for what changes in it, so work that came with another base would pass unproven.
    if (mode !== 'worktree' || (baseRef ?? 'HEAD') !== 'HEAD' || run.projectKey !== project.key)
      throw notAsGiven(name, `${branch.id} is done in a worktree of its run's project, from its HEAD.`);
    const earlier = branch.session?.id;
    if ((await this.atWork(call, [branch])).has(branch.id)) throw hasSession(branch);
    if (branch.returned && run.state.waiting) throw stillOpen(run.state.waiting, this.host.howToAsk(call, run.id));
    return async (inSession) => {
      const { id: projectId, worktree } = await this.projects.byKey(call.principal, inSession.project.key);
      const session = { id: inSession.session.id, project: projectId, gitBranch: worktree?.branch ?? '' };
      const circumstances = { library: await this.definitions.libraryOfRun(run), enforce: true };
      return this.store.change(run.id, circumstances, (turn) => {
        const open = withWorktree(turn.run, id);
        if (!open) throw notAsGiven(name);
        if (open.session?.id !== earlier) throw hasSession(open);
        bindBranch(turn, open, session);
        return { run: turn.run, branch: open };
      });
    };
  }
}

/** One that has returned counts too, since its work may have to be done again. */
function withWorktree({ status, state }: WorkflowRun, id: string | undefined): Branch | undefined {
  return status === 'completed' ? undefined : state.fan?.branches.find((branch) => branch.id === id && branch.worktree);
}

function notAsGiven(name: string, cause = `${clip(name, 120)} is not a branch that needs a worktree.`): DomainError {
  return new DomainError('invalid_arguments', cause, 'Make the call just as the run gave it.');
}

function hasSession({ id, session }: Branch): DomainError {
  const next = `Go on in it: work_on_project with session_id ${session?.id ?? ''}. To begin again, close that session.`;
  return new DomainError('step_out_of_order', `${id} has its worktree already.`, next);
}
