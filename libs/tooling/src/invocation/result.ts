import type { DomainError } from '@farhand/protocol';

export type ToolResult =
  | { success: true; output: Record<string, unknown> }
  | {
      success: false;
      output: { error_kind: string; state_changed: boolean | null } & Record<string, unknown>;
      error: string;
    };

export function failure(error: DomainError): ToolResult {
  return {
    success: false,
    output: {
      error_kind: error.kind,
      state_changed: error.stateChanged,
      recovery_kind: error.recovery,
      ...(error.kind === 'stale_file_revision' && { reread_required: true }),
      ...error.details,
    },
    error: error.explanation,
  };
}
