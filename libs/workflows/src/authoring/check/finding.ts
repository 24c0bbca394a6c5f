export interface Finding {
  check: string;
  /** `file:line`, under the root. */
  site: string;
  detail: string;
}

/** The same for a finding that has only moved within its file. */
export function identityOf({ check, site, detail }: Finding): string {
  return JSON.stringify([check, site, detail].map((text) => text.replace(/(\.(?:md|ya?ml)):\d+/g, '$1')));
}

/** Those of `findings` that `others` does not have, or has fewer of. */
export function beyond(findings: Finding[], others: Finding[]): Finding[] {
  const left = others.map(identityOf);
  return findings.filter((finding) => {
    const index = left.indexOf(identityOf(finding));
    if (index >= 0) left.splice(index, 1);
    return index < 0;
  });
}
