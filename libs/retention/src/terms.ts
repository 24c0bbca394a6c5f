import { DAY_MS } from '@farhand/protocol';

const DEFAULT_DAYS = { sessions: 60, audit: 365 };

/** In days, as the admin has set them. 0 is for ever. */
export abstract class RetentionOptions {
  abstract readonly sessionDays?: number;
  abstract readonly auditDays?: number;
}

/** In days. `Infinity` is for ever. */
export interface Terms {
  sessions: number;
  audit: number;
}

/** The times before which rows expire. Without one, no row of that kind does. */
export type Cutoffs = Partial<Terms>;

export function termsOf({
  sessionDays = DEFAULT_DAYS.sessions,
  auditDays = DEFAULT_DAYS.audit,
}: RetentionOptions): Terms {
  return { sessions: sessionDays || Infinity, audit: auditDays || Infinity };
}

/**
 * A term that nobody chose counts from `since` at the earliest. Earlier releases kept everything, and their admins get
 * a whole term in which to choose another.
 */
export function cutoffsOf(options: RetentionOptions, since: number, now: number): Cutoffs {
  const cutoff = (days: number, chosen: number | undefined): number | undefined => {
    const time = now - days * DAY_MS;
    return time > (chosen === undefined ? since : -Infinity) ? time : undefined;
  };
  const terms = termsOf(options);
  return { sessions: cutoff(terms.sessions, options.sessionDays), audit: cutoff(terms.audit, options.auditDays) };
}
