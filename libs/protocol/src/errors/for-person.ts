import { DomainError } from './domain-error.js';
import type { ErrorKind } from './error-kinds.js';

const LOOK_IN_THE_LIST = 'Look for it under Projects, or ask its maintainer for access.';

/** What a person can do, for the kinds whose own next step takes a tool or an argument. */
const STEPS: Partial<Record<ErrorKind, string>> = {
  unknown_project: LOOK_IN_THE_LIST,
  unknown_session_id: LOOK_IN_THE_LIST,
  job_not_found: LOOK_IN_THE_LIST,
  unknown_run: 'Look for it under Workflows, or ask its maintainer for access.',
  session_closed: 'Have an agent open a new one.',
  session_guard_denied: 'Make the change in the folder yourself.',
  policy_denied: "A maintainer can change that on the project's page.",
  no_open_checkpoint: 'It has been answered already. Reload the page.',
  agent_offline: 'Have its owner start it, and try again once Runners shows it online.',
  timeout: 'Try again shortly.',
  outcome_unknown: 'Reload the page to see whether it did, before you try again.',
  snapshot_changed: 'Reload the page, and try again.',
  baseline_missing: 'Have an agent open a new session.',
  internal_error: 'Try again. If it lasts, give that id to an admin, who can find it in the log.',
};

/** A tool, an argument or a route. A setting or a project's id has a dot or a colon before it. */
const FOR_PROGRAMS = /(?<![\w.:-])[a-z]+_[a-z]|\/api\/|Content-Type|[Aa]sk for less/;

/** The same failure with a next step for someone at a page. One that has no step has its whole advice in its message. */
export function forPerson(error: DomainError): DomainError {
  if (error.next === '') return error;
  const own = FOR_PROGRAMS.test(error.next) ? undefined : noteForPerson(error.next);
  const next = STEPS[error.kind] ?? own ?? 'Check what you entered, or reload the page.';
  return new DomainError(error.kind, error.message, next, error);
}

/** A runner's note sends an agent to "the user", by whom it means its owner. */
export function noteForPerson(note: string | null | undefined): string | undefined {
  return note?.replace(/\b(ask) the user\b/gi, "$1 the runner's owner");
}

/** A refusal, for a page to show beside the button that it disables. */
export async function objectionTo(check: () => Promise<void>): Promise<string | undefined> {
  try {
    await check();
    return undefined;
  } catch (error) {
    if (error instanceof DomainError) return forPerson(error).explanation;
    throw error;
  }
}
