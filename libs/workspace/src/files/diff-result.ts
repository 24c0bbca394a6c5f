import { type PatchOutcome, unlessEmpty } from '@farhand/protocol';
import { z } from 'zod';
import { NewErrors, Warnings } from './edit-result.js';

export const DiffResult = z.object({
  applied: z.boolean(),
  can_apply: z.boolean(),
  affected_files: z.array(z.string()),
  stat: z.string(),
  new_errors: NewErrors,
  warnings: Warnings,
});
export type DiffResult = z.input<typeof DiffResult>;

export function diffResult(
  { files, insertions, deletions, warnings, newErrors }: PatchOutcome,
  applied: boolean,
): DiffResult {
  return {
    applied,
    can_apply: true,
    affected_files: [...new Set(files.flatMap(({ path, to_path }) => [path, to_path ?? path]))],
    stat: `+${insertions} -${deletions}`,
    new_errors: newErrors,
    warnings: unlessEmpty(warnings),
  };
}

/** The files that a patch's headers name, for a session's ledger. */
export function patchSubject(patch: string): string {
  const headers = patch.matchAll(/^(?:\*\*\* \w+ File: |--- a\/|\+\+\+ b\/|rename to )([^\t\r\n]+)/gm);
  return [...new Set([...headers].map(([, path]) => path))].join(', ');
}
