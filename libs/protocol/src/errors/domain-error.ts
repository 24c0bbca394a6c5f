import { z } from 'zod';
import { type ErrorKind, RECOVERY, isErrorKind } from './error-kinds.js';
import type { RecoveryKind } from './recovery.js';

export const WireError = z.object({
  kind: z.string(),
  message: z.string(),
  next: z.string(),
  stateChanged: z.boolean().nullable(),
  /** They join the result's own fields, and must not replace the two that the ledger keeps. */
  details: z
    .record(z.string(), z.unknown())
    .refine((details) => !('error_kind' in details || 'state_changed' in details)),
});
export type WireError = z.infer<typeof WireError>;

interface Circumstances {
  /** `null` when nobody can tell. Default: false. */
  stateChanged?: boolean | null;
  /** Fields that the caller sees in the result's `output`, so in snake_case. */
  details?: Record<string, unknown>;
}

/** An expected failure: its cause, whether anything changed, and what the caller should do next. */
export class DomainError extends Error {
  readonly stateChanged: boolean | null;
  readonly details: Record<string, unknown>;

  constructor(
    readonly kind: ErrorKind,
    message: string,
    readonly next: string,
    { stateChanged = false, details = {} }: Circumstances = {},
  ) {
    super(message);
    this.stateChanged = stateChanged;
    this.details = details;
  }

  static fromWire({ kind, message, next, ...circumstances }: WireError): DomainError {
    return new DomainError(isErrorKind(kind) ? kind : 'internal_error', message, next, circumstances);
  }

  get recovery(): RecoveryKind {
    return RECOVERY[this.kind];
  }

  /** The cause and the next step, as one text. */
  get explanation(): string {
    return `${this.message} ${this.next}`.trim();
  }

  toWire(): WireError {
    const { kind, message, next, stateChanged, details } = this;
    return { kind, message, next, stateChanged, details };
  }
}
