import { type ContextProvider, ContextSource, type Profile, type ToolCall } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';

const GUIDANCE = [
  "Read the project's rule files before you change anything.",
  "Uncommitted work that was there before the session is the user's: leave it as it is.",
  'Check and review after your last edit. Evidence holds only for the source it was taken on.',
  'Report the acceptance state that finish_coding_task gave, and no better one.',
];

const MODEL_PROTOCOL = [
  'Pass session_id on every call. Nothing is remembered between calls.',
  'A pending command is still running: observe it, and do not start it again.',
  'After outcome_unknown, look at the project before you repeat anything.',
];

const STRATEGIES: Record<Profile, string> = {
  direct: 'Use the simplest tool that does the job, and put independent reads or searches in one call.',
  host_code_mode:
    'Script the calls. Follow only follow-ups marked mechanically_followable, wait for all jobs with one wait_for_job_readiness, and stop the script when a result needs judgement.',
};

/** The context `webcodex.workflow`: how to work here, for the caller's kind of host. */
@Injectable()
@ContextSource('webcodex.workflow')
export class WorkflowGuidance implements ContextProvider {
  provide({ profile, guidanceProfile = profile }: ToolCall): Promise<unknown> {
    return Promise.resolve({
      guidance: GUIDANCE,
      model_protocol: MODEL_PROTOCOL,
      roles: { independent_review: 'Report findings by file and line, and edit nothing unless asked.' },
      tool_strategy: { profile: guidanceProfile, advice: STRATEGIES[guidanceProfile] },
    });
  }
}
