/** workflow-server's ledgers name a kind of finding, where ours name the guard. */
export const GUARD_OF_KIND = {
  'arg-conformance': 'binding-fidelity',
  'dead-output': 'binding-fidelity',
  'orphan-input': 'binding-fidelity',
  'read-resolution': 'binding-fidelity',
  'binding-resolution': 'refs',
  'framing-outside-any-section': 'section-framing',
} as const;
export type Kind = keyof typeof GUARD_OF_KIND;

/** What identifies a finding in workflow-server's ledgers. */
export interface Alias {
  kind: Kind;
  /** A file, or `workflow :: technique` for an input. */
  site: string;
  /** The variable, key or technique at fault. */
  name: string;
  /** Only workflow-server objects to it. It is no finding here, and an entry about it is not stale. */
  isExcused?: boolean;
}

export interface Finding {
  check: string;
  kind?: Kind;
  /** `file:line`, under the root. */
  site: string;
  detail: string;
}

export type Found = Finding & { alias?: Alias };

export function isFinding({ alias }: Found): boolean {
  return !alias?.isExcused;
}

export function shown({ check, alias, site, detail }: Found): Finding {
  return { check, ...(alias && { kind: alias.kind }), site, detail };
}

/** The same for a finding that has only moved within its file. */
export function identityOf({ check, site, detail }: Finding): string {
  return JSON.stringify([check, site, detail].map((text) => text.replace(/(\.(?:md|ya?ml)):\d+/g, '$1')));
}

/** Those of `findings` that `others` does not have, or has fewer of. */
export function beyond<Item extends Finding>(findings: Item[], others: Finding[]): Item[] {
  const left = others.map(identityOf);
  return findings.filter((finding) => {
    const index = left.indexOf(identityOf(finding));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}
