import { DomainError } from '@farhand/protocol';
import { type Principal, type Role, type Scope, isAtLeast } from '../declaration/principal.js';
import type { ProjectHandle, SessionHandle } from '../declaration/tool-call.js';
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

export function roleNeededFor({ role, scopes }: ToolSpec): Role {
  return role ?? (scopes.includes('project:write') || scopes.includes('job:run') ? 'developer' : 'viewer');
}

export function requireRole({ id, role }: ProjectHandle, needed: Role): void {
  if (isAtLeast(role, needed)) return;
  throw new DomainError(
    'permission_denied',
    `You are a ${role} of ${id}, and this takes a ${needed}.`,
    'A maintainer can grant that role.',
    { details: { required_role: needed } },
  );
}

export function requireSessionControl({ isOnlyWatched }: SessionHandle): void {
  if (!isOnlyWatched) return;
  throw new DomainError(
    'permission_denied',
    "That session is someone else's, and a viewer can only read it.",
    'Open your own with work_on_project.',
    { details: { required_role: 'developer' } },
  );
}

/** A closed session can still be read, and a guarded one refuses what its guards name. */
export function checkGuards(session: SessionHandle, { name, effect, allowedWhenClosed }: ToolSpec): void {
  if (effect !== 'read') requireSessionControl(session);
  if (session.closed && effect !== 'read' && !allowedWhenClosed) {
    const cause = session.closedAsIdle
      ? 'That session was closed for lack of use, so its changes can no longer be undone. The files are as they were.'
      : 'That session is closed.';
    throw new DomainError('session_closed', cause, 'Open a new one with work_on_project.');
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
