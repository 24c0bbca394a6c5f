import {
  DomainError,
  JOB_ID_FORM,
  OnConflict,
  Undone,
  clip,
  firstThatFit,
  redoEdits,
  sessionChanges,
  undoEdits,
  undoJob,
  unlessEmpty,
} from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, ProjectPath, type SessionCall, Tool, defineTool, rare } from '@farhand/tooling';
import { z } from 'zod';
import { Warnings } from '../edit-result.js';

const MAX_COMPARED_FILES = 10_000;
/** A command can change thousands of files, and a list of those that came back is of little use. */
const REVERTED_BYTES = 2500;
const UNCERTAIN_BYTES = 1000;

const spec = defineTool({
  name: 'undo_session_changes',
  description:
    "Revert this session's edits and commands, Git state and ignored files too, keeping others' work. job_id: one command's. redo takes the last undo back.",
  category: 'files',
  listing: 'default',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'session',
  narrowedBy: ['job_id'],
  input: z.strictObject({
    paths: z.array(ProjectPath).min(1).max(200).optional(),
    job_id: z
      .string()
      .refine((id) => JOB_ID_FORM.test(id), 'give the whole id, which begins wc_job_')
      .optional(),
    redo: z.boolean().optional(),
    on_conflict: rare(
      OnConflict.optional().describe('For files that were changed since: leave them, or with paths replace them.'),
    ),
  }),
  output: z.object({
    changed: z.boolean(),
    reverted: Undone.shape.reverted,
    reverted_omitted: z.int().optional(),
    not_undone: Undone.shape.notUndone.optional(),
    not_undone_omitted: z.int().optional(),
    /** Changed during a command, perhaps by someone else, and left as it is. */
    uncertain: z.array(z.string()).optional(),
    uncertain_omitted: z.int().optional(),
    warnings: Warnings,
  }),
  subject: ({ paths = [], job_id }) => [job_id ?? [], paths].flat().join(', '),
});

@Tool(spec)
export class UndoSessionChanges {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: SessionCall): Promise<Output<typeof spec>> {
    const { paths, job_id: jobId, redo, on_conflict: onConflict } = input;
    if (onConflict === 'overwrite' && !paths)
      throw new DomainError('invalid_arguments', '"overwrite" discards later changes.', 'Name the files in paths.');
    const request = { sessionId: call.session.id, paths, onConflict };
    const undone = await (jobId === undefined
      ? this.hub.call(call.project, redo ? redoEdits : undoEdits, request, call.signal)
      : this.hub.call(call.project, undoJob, { ...request, jobId, redo }, call.signal));
    const isWhole = !redo && jobId === undefined;
    const others = isWhole ? await this.changedOtherwise(undone, call) : { notUndone: [], warnings: [] };
    const left = [...undone.notUndone, ...others.notUndone];
    const reverted = firstThatFit(undone.reverted, Math.min(call.maxResultBytes / 4, REVERTED_BYTES));
    const notUndone = firstThatFit(left, call.maxResultBytes / 3);
    const uncertain = firstThatFit(undone.uncertainLeft, Math.min(call.maxResultBytes / 12, UNCERTAIN_BYTES));
    const warnings = [...doubtsAbout(undone, call), ...undone.warnings];
    return {
      changed: undone.reverted.length > 0,
      reverted,
      reverted_omitted: undone.reverted.length - reverted.length || undefined,
      not_undone: unlessEmpty(notUndone),
      not_undone_omitted: left.length - notUndone.length || undefined,
      uncertain: unlessEmpty(uncertain),
      uncertain_omitted: undone.uncertainLeft.length - uncertain.length || undefined,
      warnings: unlessEmpty([...firstThatFit(warnings, call.maxResultBytes / 6), ...others.warnings]),
    };
  }

  /** What still differs from the session's start. The undo has happened, so a failure here is only a warning. */
  private async changedOtherwise(undone: Undone, call: SessionCall): Promise<Pick<Undone, 'notUndone' | 'warnings'>> {
    const incomplete = (why = 'the session has no exact baseline'): string[] => [
      `Changes made by others may be missing from not_undone: ${why}`,
    ];
    try {
      const request = { sessionId: call.session.id, maxFiles: MAX_COMPARED_FILES };
      const { files, total, baseline } = await this.hub.call(call.project, sessionChanges, request, call.signal);
      const told = [...undone.notUndone, ...undone.reverted.filter(({ action }) => action === 'merged')];
      const known = new Set([...told.map(({ path }) => path), ...undone.uncertainLeft]);
      const folders = [...known].filter((path) => path.endsWith('/'));
      const isTold = (path: string): boolean => known.has(path) || folders.some((folder) => path.startsWith(folder));
      const inScope = (path: string): boolean =>
        undone.scope?.some((named) => named === '.' || `${path}/`.startsWith(`${named}/`)) ?? true;
      const notUndone = files
        .filter(({ path }) => inScope(path) && !isTold(path))
        .map(({ path, status }) => ({ path, reason: `${status}, but not by this session` }));
      if (baseline.state !== 'exact') return { notUndone, warnings: incomplete(baseline.reason) };
      return { notUndone, warnings: total > files.length ? incomplete(`${total} files changed`) : [] };
    } catch (error) {
      if (error instanceof DomainError) return { notUndone: [], warnings: incomplete(error.message) };
      throw error;
    }
  }
}

function doubtsAbout({ uncertainLeft, uncertainUndone }: Undone, { principal }: SessionCall): string[] {
  const wayBack = principal.isPerson ? "The session's agent can bring it back." : 'redo brings it back.';
  const why = "changed during a long command, or during someone else's, so the change may not be this session's";
  return [
    ...(uncertainLeft.length > 0 ? [`What is uncertain ${why}. It is undone only if named in paths.`] : []),
    ...(uncertainUndone.length > 0
      ? [`Undone though uncertain: ${clip(uncertainUndone.join(', '), 200)}. It ${why}. ${wayBack}`]
      : []),
  ];
}
