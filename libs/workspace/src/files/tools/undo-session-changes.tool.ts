import {
  DomainError,
  type OutputOf,
  firstThatFit,
  redoEdits,
  sessionChanges,
  undoEdits,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, ProjectPath, type SessionCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Warnings } from '../edit-result.js';

const MAX_COMPARED_FILES = 10_000;

const spec = defineTool({
  name: 'undo_session_changes',
  description:
    "Revert this session's file edits, keeping others' work. Lists what it cannot undo, like commands' writes. redo takes the last undo back.",
  category: 'files',
  listing: 'default',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'session',
  input: z.strictObject({ paths: z.array(ProjectPath).min(1).max(200).optional(), redo: z.boolean().optional() }),
  output: z.object({
    changed: z.boolean(),
    reverted: undoEdits.output.shape.reverted,
    reverted_omitted: z.int().optional(),
    not_undone: undoEdits.output.shape.notUndone.optional(),
    not_undone_omitted: z.int().optional(),
    warnings: Warnings,
  }),
  subject: ({ paths = [] }) => paths.join(', '),
});

type Undone = OutputOf<typeof undoEdits>;

@Tool(spec)
export class UndoSessionChanges {
  constructor(private readonly hub: RunnerHub) {}

  async run({ paths, redo }: Input<typeof spec>, call: SessionCall): Promise<Output<typeof spec>> {
    const request = { sessionId: call.session.id, paths };
    const undone = await this.hub.call(call.project, redo ? redoEdits : undoEdits, request, call.signal);
    const others = redo ? { notUndone: [], warnings: [] } : await this.changedOtherwise(undone, call);
    const left = [...undone.notUndone, ...others.notUndone];
    const reverted = firstThatFit(undone.reverted, call.maxResultBytes / 3);
    const notUndone = firstThatFit(left, call.maxResultBytes / 3);
    return {
      changed: undone.reverted.length > 0,
      reverted,
      reverted_omitted: undone.reverted.length - reverted.length || undefined,
      not_undone: unlessEmpty(notUndone),
      not_undone_omitted: left.length - notUndone.length || undefined,
      warnings: unlessEmpty([...firstThatFit(undone.warnings, call.maxResultBytes / 6), ...others.warnings]),
    };
  }

  /** What still differs from the session's start. The undo has happened, so a failure here is only a warning. */
  private async changedOtherwise(undone: Undone, call: SessionCall): Promise<Pick<Undone, 'notUndone' | 'warnings'>> {
    const incomplete = (why = 'the session has no exact baseline'): string[] => [
      `Changes made by commands or others may be missing from not_undone: ${why}`,
    ];
    try {
      const request = { sessionId: call.session.id, maxFiles: MAX_COMPARED_FILES };
      const { files, total, baseline } = await this.hub.call(call.project, sessionChanges, request, call.signal);
      const told = [...undone.notUndone, ...undone.reverted.filter(({ action }) => action === 'merged')];
      const known = new Set(told.map(({ path }) => path));
      const inScope = (path: string): boolean =>
        undone.scope?.some((named) => named === '.' || `${path}/`.startsWith(`${named}/`)) ?? true;
      const notUndone = files
        .filter(({ path }) => inScope(path) && !known.has(path))
        .map(({ path, status }) => ({ path, reason: `${status}, but not by this session's edits` }));
      if (baseline.state !== 'exact') return { notUndone, warnings: incomplete(baseline.reason) };
      return { notUndone, warnings: total > files.length ? incomplete(`${total} files changed`) : [] };
    } catch (error) {
      if (error instanceof DomainError) return { notUndone: [], warnings: incomplete(error.message) };
      throw error;
    }
  }
}
