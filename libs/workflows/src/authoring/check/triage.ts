import { z } from 'zod';
import { readJsonFile } from '../read-library.js';
import { type Finding, identityOf } from './finding.js';

const Entry = z.object({
  check: z.string(),
  site: z.string(),
  detail: z.string(),
  verdict: z.enum(['harmless', 'fix-later', 'live-bug']),
  /** A key of `rationales`, or the reason itself. */
  rationale: z.string().min(1),
});
type Entry = z.infer<typeof Entry>;

const Ledger = z.object({
  corpusSha: z.string().optional(),
  rationales: z.record(z.string(), z.string()).default({}),
  entries: z.array(Entry),
});

export interface Triaged {
  /** Those that have no verdict, and the live bugs. */
  findings: (Finding & { verdict?: 'live-bug'; rationale?: string })[];
  /** Entries that match no finding any more. */
  stale: Finding[];
  harmless: number;
  fix_later: number;
}

/** No command writes a ledger: each entry is somebody's judgement. */
export function triage(findings: Finding[], guards: string[], ledgerFile?: string): Triaged {
  const { entries, rationales } = ledgerFile ? readJsonFile(ledgerFile, Ledger) : Ledger.parse({ entries: [] });
  const verdicts = new Map(entries.map((entry) => [identityOf(entry), entry]));
  const found = new Set(findings.map(identityOf));
  const count = (verdict: Entry['verdict']): number =>
    findings.filter((finding) => verdicts.get(identityOf(finding))?.verdict === verdict).length;
  return {
    findings: findings.flatMap((finding) => {
      const { verdict, rationale = '' } = verdicts.get(identityOf(finding)) ?? {};
      if (verdict !== 'live-bug') return verdict ? [] : [finding];
      return [
        { ...finding, verdict, rationale: Object.hasOwn(rationales, rationale) ? rationales[rationale] : rationale },
      ];
    }),
    stale: entries
      .filter((entry) => guards.includes(entry.check) && !found.has(identityOf(entry)))
      .map(({ check, site, detail }) => ({ check, site, detail })),
    harmless: count('harmless'),
    fix_later: count('fix-later'),
  };
}
