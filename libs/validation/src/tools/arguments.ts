import { type CargoOptions, MAX_CHECK_SECS, PlainText } from '@farhand/protocol';
import { ProjectPath, clamped } from '@farhand/tooling';
import { z } from 'zod';
import { CheckResult } from '../check-result.js';

/** What every tool that runs a check declares alike. */
export const validator = {
  category: 'validation',
  scopes: ['job:run'],
  effect: 'command',
  target: 'project',
  resumable: true,
  toldOnce: ['for_reviewer', 'failing_before'],
  output: CheckResult,
} as const;

export const Timeout = clamped(1, MAX_CHECK_SECS);
export const MinTests = z.int().min(1).max(1_000_000);
export const PackageNames = z.array(PlainText).min(1).max(8);

export function placement(timeoutSecs: number): {
  cwd: z.ZodOptional<typeof ProjectPath>;
  timeout_secs: z.ZodDefault<typeof Timeout>;
} {
  return { cwd: ProjectPath.optional(), timeout_secs: Timeout.default(timeoutSecs) };
}

export const CargoBuild = z.object({
  package: PlainText.optional(),
  features: PlainText.optional().describe('Separated by commas or spaces.'),
  all_features: z.boolean().optional(),
  no_default_features: z.boolean().optional(),
  all_targets: z.boolean().optional(),
});

export function cargoOptions(build: z.infer<typeof CargoBuild>): CargoOptions {
  const { features, all_features, no_default_features, all_targets } = build;
  return { features, allFeatures: all_features, noDefaultFeatures: no_default_features, allTargets: all_targets };
}
