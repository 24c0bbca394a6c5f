import { EditedFile, SourceProblem, firstThatFit, renameSymbol, unlessEmpty } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { Position, positionSubject, waitMsOf } from '../arguments.js';

const MENTIONS_SHOWN = 20;

const spec = defineTool({
  name: 'rename_symbol',
  description:
    'Rename the symbol at a position in every file that uses it, all or nothing; undo_session_changes reverts it. still_mentioned_in lists files that keep the old word, as in comments, strings or code that the server did not see.',
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:write'],
  effect: 'edit',
  target: 'project',
  input: Position.safeExtend({
    new_name: z
      .string()
      .min(1)
      .max(200)
      .refine((text) => !/[\s\p{C}]/u.test(text), 'holds a space or a control character'),
    expected_read_revision: z.string().max(64).optional().describe('Of path, to be sure that the position still holds'),
    dry_run: z.boolean().optional(),
  }),
  output: z.object({
    changed: z.boolean(),
    old_name: z.string(),
    edits: z.int(),
    files: z.array(EditedFile.pick({ path: true, to_path: true, read_revision: true })),
    more_files: z.int().optional(),
    still_mentioned_in: z.array(z.string()).optional(),
    more_mentions: z.int().optional(),
    new_errors: z.array(SourceProblem).optional(),
    warnings: z.array(z.string()).optional(),
  }),
  subject: (input) => `${positionSubject(input)} to ${input.new_name}`,
});

@Tool(spec)
export class RenameSymbol {
  constructor(private readonly hub: RunnerHub) {}

  async run(input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { new_name: newName, expected_read_revision: revision, dry_run: dryRun = false, ...position } = input;
    const sessionId = call.evidenceSession?.id;
    const request = { ...position, newName, revision, dryRun, sessionId, waitMs: waitMsOf(call) };
    const renamed = await this.hub.call(call.project, renameSymbol, request, call.signal);
    const { oldName, edits, stillMentionedIn, newErrors, warnings } = renamed;
    const all = renamed.files.map(({ path, to_path, read_revision }) => ({ path, to_path, read_revision }));
    const files = firstThatFit(all, call.maxResultBytes / 2);
    return {
      changed: !dryRun && all.length > 0,
      old_name: oldName,
      edits,
      files,
      more_files: all.length - files.length || undefined,
      still_mentioned_in: unlessEmpty(stillMentionedIn.slice(0, MENTIONS_SHOWN)),
      more_mentions: stillMentionedIn.slice(MENTIONS_SHOWN).length || undefined,
      new_errors: newErrors,
      warnings: unlessEmpty(warnings),
    };
  }
}
