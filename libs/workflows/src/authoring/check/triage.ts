import { workflowIdOf } from '../../definitions/layout.js';
import { type Alias, type Finding, type Found, identityOf, isFinding, shown } from './finding.js';
import { GUARDS } from './guards.js';
import { type Entry, aliasOf, guardOf } from './ledger.js';

type Judged = Finding & Pick<Entry, 'verdict' | 'rationale'>;

export interface Triaged {
  /** Those that have no verdict, and the live bugs. */
  findings: (Finding & Partial<Judged>)[];
  hidden: Judged[];
  /** Entries that match no finding. */
  stale: (Finding & { reason: string })[];
  harmless: number;
  fix_later: number;
}

/** `guards` are those that ran, and `workflows` the folders that they read. */
export function triage(found: Found[], entries: Entry[], guards: string[], workflows: Set<string>): Triaged {
  // Where entries disagree about one finding, the gravest stands.
  const gravity = ({ verdict }: Entry): number => ['harmless', 'fix-later', 'live-bug'].indexOf(verdict);
  const byKey = new Map(entries.toSorted((a, b) => gravity(a) - gravity(b)).map((entry) => [keyOf(entry), entry]));
  const judged = found.filter(isFinding).map((finding) => {
    const [entry] = keysOf(finding)
      .flatMap((key) => byKey.get(key) ?? [])
      .sort((a, b) => gravity(b) - gravity(a));
    return { ...shown(finding), ...(entry && { verdict: entry.verdict, rationale: entry.rationale }) };
  });
  const isHidden = (finding: (typeof judged)[number]): finding is Judged =>
    finding.verdict === 'harmless' || finding.verdict === 'fix-later';
  const hidden = judged.filter(isHidden);

  const matched = new Set(found.flatMap(keysOf));
  const whyStale = (entry: Entry): string | undefined => {
    const guard = guardOf(entry);
    if (!Object.hasOwn(GUARDS, guard)) return `there is no check ${entry.check}`;
    if (!guards.includes(guard) || matched.has(keyOf(entry))) return undefined;
    const workflow = workflowIdOf(entry.site.replace(/ :: .*|:\d+$/, ''));
    // A site begins with the folders that group its workflow, if there are any.
    return [workflow, ...entry.site.split('/')].some((name) => workflows.has(name))
      ? 'it matches no finding'
      : `${workflow} is not in the root`;
  };
  return {
    findings: judged.filter((finding) => !isHidden(finding)),
    hidden,
    stale: entries.flatMap((entry) => {
      const reason = whyStale(entry);
      return reason ? { check: entry.check, site: entry.site, detail: entry.detail, reason } : [];
    }),
    harmless: hidden.filter(({ verdict }) => verdict === 'harmless').length,
    fix_later: hidden.filter(({ verdict }) => verdict === 'fix-later').length,
  };
}

function keyOf(entry: Entry): string {
  const alias = aliasOf(entry);
  return alias ? aliasKey(alias) : identityOf(entry);
}

function keysOf(finding: Found): string[] {
  return [identityOf(finding), ...(finding.alias ? [aliasKey(finding.alias)] : [])];
}

function aliasKey({ kind, site, name }: Alias): string {
  return [kind, site, name].join('\n');
}
