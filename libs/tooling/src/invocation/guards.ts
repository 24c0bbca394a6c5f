import { DomainError } from '@farhand/protocol';
import type { Principal, Scope } from '../declaration/principal.js';
import type { SessionHandle } from '../declaration/tool-call.js';
import type { ToolSpec } from '../declaration/tool.js';

export function requireScopes(principal: Principal, scopes: readonly Scope[]): void {
  const missing = scopes.filter((scope) => !principal.scopes.includes(scope));
  if (missing.length === 0) return;
  throw new DomainError(
    'insufficient_scope',
    `This token lacks ${missing.join(' and ')}.`,
    'Ask the user for a token that has it.',
    {
      details: { required_scopes: scopes },
    },
  );
}

/** A closed session can still be read, and a guarded one refuses what its guards name. */
export function checkGuards(session: SessionHandle, { name, effect, allowedWhenClosed }: ToolSpec): void {
  if (session.closed && effect !== 'read' && !allowedWhenClosed) {
    throw new DomainError('session_closed', 'That session is closed.', 'Open a new one with work_on_project.');
  }
  const writes = effect === 'create' || effect === 'edit';
  if ((writes && session.denyWrite) || (effect === 'command' && session.denyShell)) {
    throw new DomainError(
      'session_guard_denied',
      `This session was opened without ${writes ? 'write' : 'command'} tools, so ${name} is refused.`,
      'Ask the user before you open a session that allows it.',
    );
  }
}
