import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { readJsonFile } from '../read-library.js';
import { type Alias, GUARD_OF_KIND, type Kind } from './finding.js';

const Entry = z.object({
  check: z.string(),
  site: z.string(),
  detail: z.string(),
  verdict: z.enum(['harmless', 'fix-later', 'live-bug']),
  /** A key of `rationales`, or the reason itself. */
  rationale: z.string().min(1),
});
export type Entry = z.infer<typeof Entry>;

const Ledger = z.object({
  corpusSha: z.string().optional(),
  rationales: z.record(z.string(), z.string()).default({}),
  entries: z.array(Entry),
});

/** workflow-server keeps this one in the corpus. It is about one check, so its entries give only a site. */
const FRAMING_LEDGER = 'section-framing-triage.json';
const FramingLedger = Ledger.extend({
  entries: z.array(
    Entry.extend({ check: z.string().default('framing-outside-any-section'), detail: z.string().default('') }),
  ),
});

/** No command writes a ledger: each entry is somebody's judgement. */
export function readLedgers(root: string, given?: string): { entries: Entry[]; notes: string[] } {
  const inRoot = (name: string): string[] => [join(root, name)].filter((file) => existsSync(file));
  const ledgers = [
    ...(given === undefined ? inRoot('triage.json') : [given]).map((file) => readJsonFile(file, Ledger)),
    ...inRoot(FRAMING_LEDGER).map((file) => readJsonFile(file, FramingLedger)),
  ];
  return {
    entries: ledgers.flatMap(({ entries, rationales }) => {
      const reasons = new Map(Object.entries(rationales));
      return entries.map((entry) => ({ ...entry, rationale: reasons.get(entry.rationale) ?? entry.rationale }));
    }),
    notes: ledgers.flatMap(({ corpusSha }) => (corpusSha ? driftSince(root, corpusSha) : [])),
  };
}

function driftSince(root: string, commit: string): string[] {
  const { status, stdout } = spawnSync('git', ['rev-parse', '--verify', 'HEAD'], { cwd: root, encoding: 'utf8' });
  if (status === 0 && stdout.startsWith(commit.toLowerCase())) return [];
  const now = status === 0 ? `the root is at ${stdout.slice(0, 12)}` : 'the root has no commit to compare it with';
  return [`The ledger's corpusSha is ${commit.slice(0, 12)}, and ${now}.`];
}

export function guardOf({ check }: Entry): string {
  return isKind(check) ? GUARD_OF_KIND[check] : check;
}

/** workflow-server's sites end in a line or a step, and its details first quote or brace the name at fault. */
export function aliasOf({ check, site, detail }: Entry): Alias | undefined {
  if (!isKind(check)) return undefined;
  const [, quoted, braced] = /'([^']+)'|\{([^{}]+)\}/.exec(detail) ?? [];
  const name = check === 'framing-outside-any-section' ? '' : (quoted ?? braced ?? '');
  return { kind: check, site: site.replace(/(:\d+|\[.*\])$/, ''), name };
}

function isKind(check: string): check is Kind {
  return Object.hasOwn(GUARD_OF_KIND, check);
}
