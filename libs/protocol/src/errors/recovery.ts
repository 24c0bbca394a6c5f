/** What a caller should do about a failure, in the contract's words. */
export type RecoveryKind = 'fix_input' | 'retry_same' | 'reobserve' | 'reconcile' | 'wait' | 'user_action' | 'none';

export type ErrorTable = Record<string, RecoveryKind>;
