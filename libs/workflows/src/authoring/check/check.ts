import { DomainError } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { workflowIdOf } from '../../definitions/layout.js';
import { Library } from '../../definitions/library.js';
import { readJsonFile, readLibrary } from '../read-library.js';
import { filesAtBase } from './base-files.js';
import { Corpus } from './corpus.js';
import { type Finding, type Found, beyond, isFinding, shown } from './finding.js';
import { GUARDS, HOUSE_STYLE } from './guards.js';
import { readLedgers } from './ledger.js';
import { type Triaged, triage } from './triage.js';

interface CheckRequest {
  root: string;
  only?: string[];
  /** Guards of house style, beside those that the root's `check.json` switches on. */
  enable?: string[];
  base?: string;
  ledger?: string;
}

/** With a base, `findings` holds only what was added since. */
export interface CheckReport extends Triaged {
  clean: boolean;
  /** Worth knowing, and no reason to fail. */
  notes: string[];
  workflows: string[];
  guards: string[];
  base?: string;
  fixed?: Finding[];
}

const Settings = z.strictObject({ enable: z.array(z.string()).default([]) });

export async function check({ root, base, ledger, ...choice }: CheckRequest): Promise<CheckReport> {
  const guards = chosenGuards(root, choice);
  const library = await readLibrary(root);
  const flagged = runGuards(library, guards);
  const found = flagged.filter(isFinding);
  const { entries, notes } = readLedgers(root, ledger);
  const triaged = triage(flagged, entries, guards, new Set([...library.files.keys()].map(workflowIdOf)));
  const scope = { notes, workflows: library.ids, guards };
  if (base === undefined) return { clean: triaged.findings.length + triaged.stale.length === 0, ...triaged, ...scope };

  const { commit, files } = filesAtBase(root, base);
  const before = runGuards(new Library(files), guards).filter(isFinding);
  const findings = beyond(triaged.findings, before);
  return {
    clean: findings.length === 0,
    ...triaged,
    findings,
    stale: [],
    fixed: beyond(before, found).map(shown),
    base: commit,
    ...scope,
  };
}

function chosenGuards(root: string, { only, enable = [] }: Pick<CheckRequest, 'only' | 'enable'>): string[] {
  const settings = join(root, 'check.json');
  const usual = Object.keys(GUARDS).filter((name) => !Object.hasOwn(HOUSE_STYLE, name));
  const named = only ?? [...usual, ...(existsSync(settings) ? readJsonFile(settings, Settings).enable : [])];
  const names = [...named, ...enable].flatMap((name) => (name === 'house-style' ? Object.keys(HOUSE_STYLE) : name));
  const unknown = names.find((name) => !Object.hasOwn(GUARDS, name));
  if (unknown === undefined) return [...new Set(names)];
  throw new DomainError(
    'invalid_arguments',
    `There is no guard ${JSON.stringify(unknown)}.`,
    `In --only, --enable and check.json, give house-style or any of: ${Object.keys(GUARDS).join(', ')}.`,
  );
}

function runGuards(library: Library, names: string[]): Found[] {
  const corpus = new Corpus(library);
  const findings = names.flatMap((check) =>
    [...(GUARDS[check]?.(corpus) ?? [])].map(({ file, line, detail, alias }) => ({
      check,
      site: `${library.layout.realPath(file)}:${line}`,
      detail,
      alias,
    })),
  );
  return [...new Map(findings.map((finding) => [JSON.stringify(shown(finding)), finding])).values()];
}
