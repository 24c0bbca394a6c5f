const MINUTE = 60;
const DAY = 24 * 60 * MINUTE;

/** In seconds. docs/teams.md#chatgpt-and-other-oauth-clients lists them. */
export const LIFETIME = {
  consentPage: 15 * MINUTE,
  code: MINUTE,
  accessToken: 60 * MINUTE,
  /** Each refresh starts it again, so a connection ends only after this long unused. */
  refreshToken: 30 * DAY,
  /** Hosts refresh from several workers at once, and retry when an answer is lost. */
  refreshReuse: 30,
  unapprovedClient: 30 * DAY,
};
