import { CheckReport, clip, oneLine, redact } from '@farhand/protocol';
import { homedir } from 'node:os';
import { z } from 'zod';
import type { RunnerConfig } from '../config/runner-config.js';
import type { Masks } from '../masking/masks.js';
import { SecretsPolicy } from '../projects/secrets-policy.js';
import { EXCERPT_LENGTH, EXCERPT_LINES, LINE_LENGTH } from './driver/plan.js';

const NOISE =
  /^\s*(at .*(node_modules\/|node:|<anonymous>)|npm (error|ERR!)|ELIFECYCLE|info Visit https:|Node\.js v\d|$)/;

/** What the driver leaves in the job's scratch folder. */
export const DriverReport = CheckReport.extend({ version: z.literal(1), root: z.string() });
export type DriverReport = z.infer<typeof DriverReport>;

/** A report as it may leave the runner: short, without credentials or this machine's paths, and silent on secret files. */
export function maskReport(
  { version, root, ...report }: DriverReport,
  scratch: string,
  { settings, privatePaths }: RunnerConfig,
  masks: Masks,
): CheckReport {
  const secrets = new SecretsPolicy(root, settings.secrets, privatePaths);
  const mask = maskerFor(root, masks, scratch);
  const line = (text: string): string => clip(oneLine(mask(text)), LINE_LENGTH);
  const hidden = ({ path }: { path?: string }): boolean => path !== undefined && secrets.hides(path);

  const diagnostics = report.diagnostics.filter((diagnostic) => !hidden(diagnostic));
  const withheld = report.diagnostics.length - diagnostics.length;
  const excerpt = mask(withheld > 0 ? '' : (report.excerpt ?? ''))
    .split('\n')
    .filter((text) => !NOISE.test(text))
    .slice(0, EXCERPT_LINES)
    .map((text) => clip(text, LINE_LENGTH));
  return {
    ...report,
    steps: report.steps.map((step) => ({ ...step, problem: step.problem && line(step.problem) })),
    shortfall: report.shortfall && line(report.shortfall),
    diagnostics: diagnostics.map((item) => ({
      ...item,
      code: item.code && line(item.code),
      message: line(item.message),
    })),
    failedTests: report.failedTests.map((test) => ({ ...test, name: line(test.name) })),
    totals: { ...report.totals, outside: report.totals.outside + withheld },
    excerpt: clip(excerpt.join('\n'), EXCERPT_LENGTH) || undefined,
  };
}

/** Takes credentials and this machine's paths out of what a tool has said. */
export function maskerFor(root: string, masks: Masks, scratch = ''): (text: string) => string {
  const replacements = [
    [`${scratch}/`, ''],
    [`file://${root}/`, ''],
    [`${root}/`, ''],
    [root, '.'],
    [`${homedir()}/`, '~/'],
  ] as [string, string][];
  return (text) =>
    redact(
      replacements.reduce(
        (rest, [from, to]) => (from.length > 2 ? rest.replaceAll(from, to) : rest),
        masks.apply(text),
      ),
    );
}
