import { type EditOutcome, EditedFile, SourceProblem, unlessEmpty } from '@farhand/protocol';
import { z } from 'zod';

export const Warnings = z.array(z.string()).optional();

export const NewErrors = z.array(SourceProblem).optional();

export const EditResult = z.object({
  changed: z.boolean(),
  /** Only from a dry run. */
  would_change: z.boolean().optional(),
  files: z.array(z.object({ index: z.int(), ...EditedFile.omit({ sha256: true, bytes: true }).shape })),
  new_errors: NewErrors,
  warnings: Warnings,
});
export type EditResult = z.input<typeof EditResult>;

export function editResult({ files, warnings, newErrors }: EditOutcome, dryRun: boolean): EditResult {
  const differs = files.some(({ changed }) => changed);
  return {
    changed: differs && !dryRun,
    ...(dryRun && { would_change: differs }),
    files: files.map((file, index) => ({ index, ...file })),
    new_errors: newErrors,
    warnings: unlessEmpty(warnings),
  };
}
