import { ExtensionCatalogue, ExtensionsView } from '@farhand/extensions';
import { Authority } from '@farhand/policies';
import { ProjectCatalogue, ProjectDirectory, type UsableProject } from '@farhand/projects';
import { DomainError, Provenance, createWorktree, projectAtPath } from '@farhand/protocol';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import {
  GUIDANCE_PROFILES,
  type Input,
  type Output,
  type ProjectHandle,
  Tool,
  type ToolCall,
  defineTool,
  rare,
  requireRole,
  requireScopes,
} from '@farhand/tooling';
import type { OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { z } from 'zod';
import { OpenedSession, SessionOpener } from '../opening/session-opener.js';
import { SessionWorkflows, WorkflowPointer } from '../opening/session-workflows.js';
import { SetupView, WorktreeSetup } from '../opening/worktree-setup.js';

const spec = defineTool({
  name: 'work_on_project',
  description:
    'Start here. Opens a session on project (optional if there is one), or resumes session_id, and reports Git state and the rule files to read. Pass its session_ref as session_id from then on. mode "worktree" works on a new branch in a separate checkout.',
  category: 'sessions',
  listing: 'default',
  scopes: ['runtime:read'],
  effect: 'record',
  // A worktree is followed by its setup command.
  effectOf: ({ mode }) => (mode === 'worktree' ? 'command' : 'record'),
  target: 'optional',
  orients: true,
  input: z.strictObject({
    instruction: z.string().trim().min(1).max(4000).describe("The user's request."),
    mode: z.enum(['checkout', 'worktree']).default('checkout'),
    base_ref: rare(z.string().min(1).max(250).optional().describe('Where the worktree starts. Default: HEAD.')),
    branch: rare(
      z.string().min(1).max(200).optional().describe("The worktree's new branch. Default: from the instruction."),
    ),
    client_id: rare(z.string().max(64).optional()),
    path: rare(
      z.string().min(1).max(4096).optional().describe('With client_id: an absolute folder, registered if need be.'),
    ),
    workflow: rare(
      z
        .string()
        .min(1)
        .max(200)
        .optional()
        .describe('A process to follow, such as fix-bug, build-feature or review-change.'),
    ),
    guidance_profile: rare(z.enum(GUIDANCE_PROFILES).optional()),
    include_extension_catalog: rare(z.boolean().default(true)),
  }),
  output: OpenedSession.extend({
    worktree: Provenance.optional(),
    setup: SetupView.optional(),
    workflow: WorkflowPointer.optional(),
    extensions: ExtensionsView.optional(),
  }),
  subject: ({ instruction }) => instruction,
});

@Tool(spec)
export class WorkOnProject implements OnModuleInit {
  private workflows!: SessionWorkflows;

  constructor(
    private readonly catalogue: ProjectCatalogue,
    private readonly projects: ProjectDirectory,
    private readonly runners: RunnerDirectory,
    private readonly opener: SessionOpener,
    private readonly setup: WorktreeSetup,
    private readonly extensions: ExtensionCatalogue,
    private readonly hub: RunnerHub,
    private readonly authority: Authority,
    private readonly modules: ModuleRef,
  ) {}

  /** The module that provides it imports this one. */
  onModuleInit(): void {
    this.workflows = this.modules.get(SessionWorkflows, { strict: false });
  }

  /** Only a worktree gets here, and what would refuse it does so before a person is asked. */
  async reach(input: Input<typeof spec>, call: ToolCall): Promise<ProjectHandle[]> {
    if (call.session) throw invalid('A worktree starts a new session.', 'Give project instead of session_id.');
    const source = await this.chooseProject(input, call);
    requireScopes(call.principal, ['project:write']);
    requireRole(source, 'developer');
    return [source];
  }

  async run(input: Input<typeof spec>, call: ToolCall): Promise<Output<typeof spec>> {
    const { instruction, mode, base_ref, branch } = input;
    if (mode === 'checkout' && (base_ref ?? branch))
      throw invalid('base_ref and branch are for a worktree.', 'Add mode: "worktree", or leave them out.');
    call.report({ guidanceProfile: input.guidance_profile });

    const source = await this.chooseProject(input, call);
    const startWorkflow = await this.workflows.prepare(call, {
      project: source,
      instruction,
      mode,
      baseRef: base_ref,
      workflow: input.workflow,
    });
    const added = mode === 'worktree' ? await this.addWorktree(input, call, source) : undefined;
    const inProject = { ...call, project: added?.project ?? source };
    const [{ opened, inSession }, extensions] = await Promise.all([
      this.opener.open(inProject, instruction),
      input.include_extension_catalog ? this.extensions.of(inProject) : undefined,
    ]);
    return {
      ...opened,
      extensions,
      worktree: added?.project.worktree ?? undefined,
      setup: added?.hasSetup ? await this.setup.run(inSession) : undefined,
      workflow: await startWorkflow(inSession, { session_id: opened.session_ref }),
    };
  }

  private async addWorktree(
    { instruction, base_ref, branch }: Input<typeof spec>,
    { principal, signal }: ToolCall,
    source: ProjectHandle,
  ): Promise<{ project: UsableProject; hasSetup: boolean }> {
    const order = { baseRef: base_ref ?? 'HEAD', branch, topic: instruction };
    const { id, hasSetup } = await this.hub.call(source, createWorktree, order, signal);
    const { key } = await this.catalogue.adopt(source.runnerKey, id);
    return { project: await this.projects.byKey(principal, key), hasSetup };
  }

  private async chooseProject({ client_id, path }: Input<typeof spec>, call: ToolCall): Promise<ProjectHandle> {
    if (call.project && (client_id ?? path))
      throw invalid('client_id and path name a project too.', 'Give only them, or only project or session_id.');
    if (call.project) return call.project;
    if (client_id && path) return this.atPath(client_id, path, call);

    const visible = await this.projects.visibleTo(call.principal);
    const [only, another] = visible.filter(({ worktree }) => !worktree);
    if (only && !another && !call.session && (client_id ?? path) === undefined) return only;
    // Naming the choices here saves a first call to list_projects.
    const choices = visible.slice(0, 20).map(({ id }) => id);
    const problem = call.session
      ? 'That session has no project.'
      : 'Give project, or session_id, or client_id with path.';
    throw new DomainError(
      'invalid_arguments',
      problem,
      choices.length > 0 ? 'Set project to one of projects.' : 'Ask the user to connect a runner.',
      {
        details: { projects: choices },
      },
    );
  }

  private async atPath(clientId: string, path: string, { principal, signal }: ToolCall): Promise<ProjectHandle> {
    const { key } = await this.runners.byClientId(principal, clientId);
    const register = principal.scopes.includes('project:write') && !this.authority.isRestricted;
    const { id } = await this.hub.callRunner(key, projectAtPath, { path, register }, signal).catch((error: unknown) => {
      // The runner knows only that it may not register the folder, and blames the token.
      if (error instanceof DomainError && error.kind === 'insufficient_scope') this.authority.requireUnrestricted();
      throw error;
    });
    return this.projects.byKey(principal, (await this.catalogue.adopt(key, id)).key);
  }
}

function invalid(problem: string, next: string): DomainError {
  return new DomainError('invalid_arguments', problem, next);
}
