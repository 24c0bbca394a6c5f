import type { Scope, ToolSpec } from '@farhand/tooling';

export const CELL_LIMITS = {
  sourceBytes: 64 * 1024,
  timeoutMs: 30_000,
  memoryMb: 64,
  calls: 32,
  callsAtOnce: 8,
  /** As for a request's body. */
  argumentBytes: 2 * 1024 * 1024,
};

export type Power = 'read' | 'check' | 'edit';

export interface CellKind {
  name: string;
  aliases: string[];
  description: string;
  scopes: Scope[];
  powers: Power[];
}

export const CELL_KINDS: CellKind[] = [
  {
    name: 'execute_code_mode',
    aliases: ['code_mode_exec'],
    description: `Run JavaScript that chains up to ${CELL_LIMITS.calls} reads of the session's project and returns only what you pass to text(value). await tools.read_files({items}) and the other read tools give {success, output, error}. No files, network, timers or jobs.`,
    scopes: ['project:read'],
    powers: ['read'],
  },
  {
    name: 'execute_effectful_code_mode',
    aliases: ['code_mode_exec_effectful'],
    description:
      'As execute_code_mode, plus project_validate, cargo_check, cargo_test and go_test. A check that outlasts the cell goes on as a job.',
    scopes: ['project:read', 'job:run'],
    powers: ['read', 'check'],
  },
  {
    name: 'execute_mutating_code_mode',
    aliases: ['code_mode_exec_mutating'],
    description:
      'As execute_effectful_code_mode, plus one edit_project_files before any check. A failure or a timeout rolls nothing back.',
    scopes: ['project:write', 'job:run'],
    powers: ['read', 'check', 'edit'],
  },
];

const CHECKS = ['project_validate', 'cargo_check', 'cargo_test', 'go_test'];

/** What a cell needs in order to call a tool, or nothing if no cell may. */
export function powerNeededBy({ name, effect, target, category }: ToolSpec): Power | undefined {
  if (name === 'edit_project_files') return 'edit';
  if (CHECKS.includes(name)) return 'check';
  const isCell = CELL_KINDS.some((kind) => kind.name === name);
  const staysInProject = target === 'project' || target === 'session';
  return effect === 'read' && staysInProject && category !== 'commands' && !isCell ? 'read' : undefined;
}
