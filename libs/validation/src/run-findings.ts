import { type CheckReport, Diagnostic, FailedTest, jsonBytes } from '@farhand/protocol';
import { z } from 'zod';

const file = z.string().optional();

/** What one run of a check reported, under the names that WebCodex's summary has for it. */
export const RunFindings = z.object({
  available: z.boolean(),
  /** Why it is not available. */
  reason: z.string().optional(),
  diagnostic_count: z.int().optional(),
  diagnostics: z.array(Diagnostic.omit({ path: true }).extend({ file })).optional(),
  diagnostics_truncated: z.boolean().optional(),
  invalid_diagnostics_omitted: z.int().optional(),
  failed_test_details: z
    .array(FailedTest.omit({ kind: true, path: true }).extend({ failure_kind: FailedTest.shape.kind, file }))
    .optional(),
  failed_test_details_truncated: z.boolean().optional(),
});
export type RunFindings = z.infer<typeof RunFindings>;

export function findingsOf({ steps, diagnostics, failedTests, totals }: CheckReport): RunFindings {
  const count = totals.error + totals.warning - totals.outside;
  const failed = steps.reduce((sum, { tests }) => sum + (tests?.failed ?? 0), 0);
  return {
    available: true,
    diagnostic_count: count,
    diagnostics: diagnostics.map(({ path, ...diagnostic }) => ({ file: path, ...diagnostic })),
    diagnostics_truncated: count > diagnostics.length,
    invalid_diagnostics_omitted: totals.outside,
    failed_test_details: failedTests.map(({ name, kind, path, line }) => ({
      name,
      failure_kind: kind,
      file: path,
      line,
    })),
    failed_test_details_truncated: failed > failedTests.length,
  };
}

/** Drops findings, from the longer list first, until so many bytes are saved or none are left. Returns the bytes saved. */
export function shorten(findings: RunFindings, bytes: number): number {
  const { diagnostics = [], failed_test_details: tests = [] } = findings;
  let saved = 0;
  while (saved < bytes && tests.length + diagnostics.length > 0) {
    const list = tests.length > diagnostics.length ? 'failed_test_details' : 'diagnostics';
    saved += jsonBytes(findings[list]?.pop());
    findings[`${list}_truncated`] = true;
  }
  return saved;
}
