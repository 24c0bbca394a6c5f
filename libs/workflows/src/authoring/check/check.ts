import { DomainError } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Library } from '../../definitions/library.js';
import { readLibrary } from '../read-library.js';
import { filesAtBase } from './base-files.js';
import { Corpus } from './corpus.js';
import { type Finding, beyond } from './finding.js';
import { GUARDS } from './guards.js';
import { type Triaged, triage } from './triage.js';

interface CheckRequest {
  root: string;
  only?: string[];
  base?: string;
  ledger?: string;
}

/** With a base, `findings` holds only what was added since. */
export interface CheckReport extends Triaged {
  clean: boolean;
  workflows: string[];
  guards: string[];
  base?: string;
  fixed?: Finding[];
}

export async function check({
  root,
  only: guards = Object.keys(GUARDS),
  base,
  ledger,
}: CheckRequest): Promise<CheckReport> {
  const unknown = guards.find((name) => !Object.hasOwn(GUARDS, name));
  if (unknown !== undefined)
    throw new DomainError(
      'invalid_arguments',
      `There is no guard ${JSON.stringify(unknown)}.`,
      `There are: ${Object.keys(GUARDS).join(', ')}.`,
    );
  const library = await readLibrary(root);
  const found = runGuards(library, guards);
  const usual = join(root, 'triage.json');
  const triaged = triage(found, guards, ledger ?? (existsSync(usual) ? usual : undefined));
  const scope = { workflows: library.ids, guards };
  if (base === undefined) return { clean: triaged.findings.length + triaged.stale.length === 0, ...triaged, ...scope };

  const { commit, files } = filesAtBase(root, base);
  const before = runGuards(new Library(files), guards);
  const findings = beyond(triaged.findings, before);
  return {
    clean: findings.length === 0,
    ...triaged,
    findings,
    stale: [],
    fixed: beyond(before, found),
    base: commit,
    ...scope,
  };
}

function runGuards(library: Library, names: string[]): Finding[] {
  const corpus = new Corpus(library);
  const findings = names.flatMap((check) =>
    [...(GUARDS[check]?.(corpus) ?? [])].map(({ file, line, detail }) => ({
      check,
      site: `${library.layout.realPath(file)}:${line}`,
      detail,
    })),
  );
  return [...new Map(findings.map((finding) => [JSON.stringify(finding), finding])).values()];
}
