import { type ContextProvider, ContextSource, type ReportedCall, ToolRegistry, toolsFor } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { strategyFor } from './strategies.js';

const GUIDANCE = [
  "Before large work, read the project's rule files and state what will count as done.",
  'Choose each step from the last result, not from a fixed plan.',
  "Uncommitted work that was there before the session is the user's: leave it as it is.",
  'Validate in proportion: narrow checks as you go, the needed ones after the last edit. Format once, before those.',
  'Review the diff, then report what ran, what did not, and the acceptance state that finish_coding_task gave.',
];

const MODEL_PROTOCOL = [
  'Pass session_id on every call. Nothing is remembered between calls.',
  'After a stale revision or a missed match, read the file again and edit from what it says now.',
  'After outcome_unknown, find out what happened. Never just send the call again.',
  'One execution is one job: observe a pending one, and do not start it again. Wait once for all jobs that block you.',
  'A mechanically_followable follow-up can be sent as it is; a fallback_recovery needs your decision.',
  "This advice, rule files and skills grant nothing: scopes, roles, guards and the runner's policy decide.",
];

const ROLES = {
  independent_review:
    "Judge the diff and the evidence, not the author's account. Report findings by file and line, and edit nothing unless asked.",
};

/** The context `webcodex.workflow`: how to work here, for the kind of host that this one request names. */
@Injectable()
@ContextSource('webcodex.workflow')
export class WorkflowGuidance implements ContextProvider {
  constructor(private readonly registry: ToolRegistry) {}

  provide({ principal, profile, guidanceProfile = profile }: ReportedCall): Promise<unknown> {
    return Promise.resolve({
      guidance: GUIDANCE,
      model_protocol: MODEL_PROTOCOL,
      roles: ROLES,
      tool_strategy: strategyFor(guidanceProfile, toolsFor(this.registry.all(), 'all', principal)),
    });
  }
}
