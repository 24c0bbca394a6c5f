import { DomainError } from '@farhand/protocol';

export const AUTHORITY_MODES = ['trusted_agent', 'restricted'] as const;
export type AuthorityMode = (typeof AUTHORITY_MODES)[number];

/** What the server's operator allows agents in every project. No project's policy and no approval can widen it. */
export class Authority {
  readonly isRestricted: boolean;

  constructor(mode: AuthorityMode) {
    this.isRestricted = mode === 'restricted';
  }

  requireUnrestricted(): void {
    if (!this.isRestricted) return;
    throw new DomainError(
      'permission_denied',
      'This server runs with AUTHORITY_MODE=restricted, so agents may not change files, add projects or run programs.',
      'Tell the user; do not work around it.',
      { details: { permission_reason: 'restricted_requires_human_authorization' } },
    );
  }
}
