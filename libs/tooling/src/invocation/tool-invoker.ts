import { databaseFault } from '@farhand/database';
import { DomainError, forPerson, newId } from '@farhand/protocol';
import { Injectable, Logger, type OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { servesApp } from '../catalogue/catalogue.js';
import type { ParsedArguments, RegisteredTool } from '../catalogue/registered-tool.js';
import { ToolRegistry } from '../catalogue/tool-registry.js';
import { CallGate, type GuardedCall } from '../declaration/extensions.js';
import type { Attachment, CallReport, ReportedCall, SessionHandle, ToolCall } from '../declaration/tool-call.js';
import type { Background, ToolHandler, ToolSpec } from '../declaration/tool.js';
import { GATEWAY_TOOL, unwrapGatewayCall } from '../tools/call-runtime-tool.tool.js';
import { CallExtensions } from './call-extensions.js';
import { CallTargets } from './call-targets.js';
import { type Caller, callFrom } from './caller.js';
import { checkGuards, requireRole, requireScopes, roleNeededFor } from './guards.js';
import { Idempotency } from './idempotency.js';
import { withRelativePaths } from './relative-paths.js';
import { type ToolResult, failure } from './result.js';

/** How long after the waits have ended a silent runner is given up on. */
const OVERRUN_MS = 4000;

export interface Reply {
  result: ToolResult;
  attachments: Attachment[];
  inText?: CallReport['inText'];
  /** An App reads it, and needs the data whatever the host's profile. */
  isForApp?: boolean;
  /** Of a call that ran in a session, and whose caller still waits. */
  origin?: { spec: ToolSpec; sessionId: string };
}

/** The one path of every call from every gateway: scope, arguments, project role, session guards, approval, run, record. */
@Injectable()
export class ToolInvoker implements OnModuleInit {
  private readonly logger = new Logger(ToolInvoker.name);
  private gate!: CallGate;

  constructor(
    private readonly registry: ToolRegistry,
    private readonly targets: CallTargets,
    private readonly idempotency: Idempotency,
    private readonly extensions: CallExtensions,
    private readonly modules: ModuleRef,
  ) {}

  /** The gate's module imports this one. With no gate, the application does not start. */
  onModuleInit(): void {
    this.gate = this.modules.get(CallGate, { strict: false });
  }

  /** Never rejects: every failure is a result. */
  async invoke(name: string, args: Record<string, unknown>, caller: Caller): Promise<Reply> {
    let tool: RegisteredTool | undefined;
    let isForApp = false;
    let isForPerson = caller.principal.isPerson === true;
    try {
      const outer = this.registry.get(name, caller.suite);
      const inner = name === GATEWAY_TOOL ? unwrapGatewayCall(outer.parse(outer.understand(args))) : { name, args };
      tool = this.registry.get(inner.name, caller.suite);
      isForApp = name !== GATEWAY_TOOL && servesApp(tool.spec, caller.hasApps);
      // An App shows its failures to a person, but the tool that opens it is called by the model.
      isForPerson ||= isForApp && !tool.spec.opensApp && !caller.inCell;
      const meant = tool.understand(inner.args);
      requireScopes(caller.principal, tool.spec.scopesOf?.(meant) ?? tool.spec.scopes);
      return { ...(await this.perform(tool, meant, { ...caller, isForPerson })), isForApp };
    } catch (error) {
      if (tool && error instanceof DomainError)
        await this.extensions.announceRefusal({ spec: tool.spec, principal: caller.principal, error });
      return { result: this.failed(error, false, { ...caller, isForPerson }), attachments: [], isForApp };
    }
  }

  private async perform(tool: RegisteredTool, args: Record<string, unknown>, caller: Caller): Promise<Reply> {
    const parsed = tool.parse(args);
    const { common } = parsed;
    const effect = tool.spec.effectOf?.(parsed.input);
    const spec = effect ? { ...tool.spec, effect } : tool.spec;
    const startedAt = Date.now();
    const targets = await this.targets.resolve(caller.principal, spec, common);
    const input = targets.project ? withRelativePaths(parsed.input, targets.project.root) : parsed.input;

    const giveUp = new AbortController();
    let hasHungUp = false;
    caller.onHangUp?.(() => {
      hasHungUp = true;
      // A change goes on, so that a repeat under the same key finds its result.
      if (spec.effect === 'read') giveUp.abort();
    });
    const report: CallReport = {};
    // A later page must name the only project, since there may be two by then.
    const project = common.project ?? (spec.target === 'project' ? targets.project?.id : undefined);
    const call: ToolCall = {
      ...callFrom(caller, giveUp.signal, startedAt),
      ...targets,
      isAwaited: () => !hasHungUp && !giveUp.signal.aborted,
      selector: common.session_id ? { session_id: common.session_id } : project ? { project } : {},
      expectation: {
        assertionName: common.assertion_name,
        expectedFailure: common.expected_failure,
        expectedFailureKind: common.expected_failure_kind,
      },
      report: (facts) => void Object.assign(report, facts),
    };
    const overrun = setTimeout(() => giveUp.abort(), call.waitUntil - startedAt + OVERRUN_MS);

    try {
      const result = await this.runGuarded(spec, tool.handler, { input, common, args }, call).catch((error: unknown) =>
        this.failed(error, common.idempotency_key === undefined ? false : null, call),
      );
      const reported: ReportedCall = { ...call, ...report };
      const additions = await this.extensions.announce({
        spec,
        call: reported,
        // An App's polling is no part of a session, but the work that it starts is.
        sessions: spec.listing === 'app' && spec.effect === 'read' ? [] : ledgersOf(reported),
        replies: common._wc ?? {},
        subject: spec.subject?.(input),
        errorKind: result.success ? undefined : result.output.error_kind,
        stateChanged: result.success ? spec.effect !== 'read' : result.output.state_changed,
        startedAt,
      });
      const contextKeys = common._wc?.context ?? common.context_request;
      if (contextKeys?.length) additions.context = await this.extensions.context(contextKeys, reported);
      Object.assign(result.output, additions);
      const origin = reported.session && call.isAwaited() ? { spec, sessionId: reported.session.id } : undefined;
      return { result, attachments: report.attachments ?? [], origin, inText: report.inText };
    } finally {
      clearTimeout(overrun);
    }
  }

  private async runGuarded(
    spec: ToolSpec,
    handler: ToolHandler,
    { input, common, args }: ParsedArguments & Pick<GuardedCall, 'args'>,
    checked: ToolCall,
  ): Promise<ToolResult> {
    const { principal, project, session, evidenceSession, waitUntil } = checked;
    if (project) requireRole(project, roleNeededFor(spec));
    const guarded = session ?? evidenceSession;
    if (guarded) checkGuards(guarded, spec);
    const run = async (effectId: string): Promise<ToolResult> => {
      // `readonly` does not stop `Object.assign`, whose writes no observer would see.
      const call = Object.freeze({ ...checked, effectId });
      try {
        if (spec.effect !== 'read' && spec.effect !== 'record' && !spec.needsNoApproval) {
          const projects = (await handler.reach?.(input, call)) ?? (project ? [project] : []);
          const background = async (): Promise<Background | undefined> => handler.background?.(input, call);
          const preview: GuardedCall['preview'] = async () => handler.preview?.(input, call);
          const [subject, command] = [spec.subject?.(input), spec.command?.(input)];
          await this.gate.admit({ spec, call, args, subject, command, projects, background, preview });
        }
        const output = spec.output.parse(await handler.run(input, call));
        return { success: true, output: output as Record<string, unknown> };
      } catch (error) {
        return this.failed(error, spec.effect === 'read' ? false : null, call);
      }
    };
    const key = common.idempotency_key;
    if (key === undefined) return run(checked.effectId);
    const request = [spec.name, project?.key, session?.id, input];
    return this.idempotency.once(
      { ownerId: principal.ownerId, key, request, resumable: spec.resumable ?? false, waitUntil },
      run,
    );
  }

  private failed(
    error: unknown,
    stateChanged: false | null,
    { requestId, isForPerson }: Pick<Caller, 'requestId' | 'isForPerson'>,
  ): ToolResult {
    const named = this.named(error, stateChanged, requestId);
    return failure(isForPerson ? forPerson(named) : named);
  }

  /** An unexpected error's text may hold paths or data, so the caller gets only a number to find it by. */
  private named(error: unknown, stateChanged: false | null, requestId: string | undefined): DomainError {
    const expected = error instanceof DomainError ? error : databaseFault(error, stateChanged);
    if (expected) return expected;
    const incident = requestId ?? newId('');
    this.logger.error(`Internal error ${incident}`, error instanceof Error ? error.stack : String(error));
    return new DomainError(
      'internal_error',
      `Farhand failed unexpectedly (${incident}).`,
      "Ask the user to look for that id in the server's log.",
      { stateChanged },
    );
  }
}

function ledgersOf({ session, recorder }: ToolCall): SessionHandle[] {
  return [session, recorder?.id === session?.id ? undefined : recorder].flatMap((handle) =>
    handle && !handle.isOnlyWatched ? [handle] : [],
  );
}
