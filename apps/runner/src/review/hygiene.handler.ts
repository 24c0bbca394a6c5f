import { type Hygiene, type HygieneFinding, type InputOf, checkHygiene } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import ignore from 'ignore';
import { Handles, type ProjectRequest } from '../connection/handles.js';
import { foldersAbove } from '../edits/file-transactions.js';
import { Git } from '../git/git.js';
import { fields, raw, shown } from '../git/raw-path.js';
import { findRepository } from '../git/repository.js';
import { type StatusEntry, readStatus } from '../git/status.js';
import { TOOL_CACHES } from '../git/tool-caches.js';
import { inTurns } from '../pacing/turns.js';
import type { SecretsPolicy } from '../projects/secrets-policy.js';
import { survey } from '../snapshots/survey.js';

const LARGE_FILE_BYTES = 5 * 1024 * 1024;
const MAX_EXPOSED = 20;
const TEMPORARY = [
  '*.tmp',
  '*.temp',
  '*.bak',
  '*.orig',
  '*.rej',
  '*.sw[op]',
  '*~',
  '.#*',
  '\\#*#',
  '*.log',
  'nohup.out',
];
const GRAVEST_FIRST = ['secret_like_path', 'large_untracked_file', 'temporary_file', 'cache_path'] as const;

type Candidate = Pick<HygieneFinding, 'path' | 'state'> & { from?: string };

@Injectable()
export class HygieneHandler {
  @Handles(checkHygiene)
  async check(
    { maxFindings, includeTracked }: InputOf<typeof checkHygiene>,
    { project, signal }: ProjectRequest,
  ): Promise<Hygiene> {
    const repository = await findRepository(new Git(project.root, { signal }));
    if (!repository.git) {
      const nothing = { findings: [], total: 0, exposedSecrets: [], dirtyPaths: 0 };
      return { ...nothing, unavailable: repository.reason, isRepository: repository.refused };
    }
    const { entries } = await readStatus(repository);
    const tracked = includeTracked ? fields(await repository.git.run(['ls-files', '-z'])) : [];
    const candidates = [
      ...entries.flatMap(uncommitted),
      ...tracked.map((path): Candidate => ({ path: shown(path), state: 'tracked' })),
    ];

    const found = new Map<string, HygieneFinding>();
    const judge = judgeByName(project.secrets);
    const ordinary: string[] = [];
    await inTurns(candidates, (candidate) => {
      const finding = judge(candidate);
      if (finding && !found.has(finding.path)) found.set(finding.path, finding);
      if (!finding && candidate.state === 'untracked') ordinary.push(raw(candidate.path));
    });
    for (const { path, stats } of await survey(project.root, ordinary)) {
      if (stats.size <= LARGE_FILE_BYTES) continue;
      found.set(shown(path), {
        kind: 'large_untracked_file',
        path: shown(path),
        state: 'untracked',
        bytes: stats.size,
      });
    }

    const findings = GRAVEST_FIRST.flatMap((kind) => [...found.values()].filter((finding) => finding.kind === kind));
    const exposed = findings.filter(({ kind, state }) => kind === 'secret_like_path' && state !== 'tracked');
    return {
      isRepository: true,
      findings: findings.slice(0, maxFindings),
      total: findings.length,
      exposedSecrets: exposed.slice(0, MAX_EXPOSED),
      dirtyPaths: entries.length,
    };
  }
}

function uncommitted({ path, code, from }: StatusEntry): Candidate[] {
  if (code === '??') return [{ path, state: 'untracked' }];
  return /^[AMRT]|^ A/.test(code) ? [{ path, from, state: 'staged' }] : [];
}

/** A folder that is a cache or a secret is one finding, and the names inside it stay unlisted. */
function judgeByName(secrets: SecretsPolicy): (candidate: Candidate) => HygieneFinding | undefined {
  const caches = ignore({ allowRelativePaths: true }).add(TOOL_CACHES);
  const temporary = ignore({ allowRelativePaths: true }).add(TEMPORARY);
  return ({ path, state, from = '' }) => {
    const outermost = (matches: (name: string) => boolean): string | undefined =>
      [...foldersAbove(path).map((folder) => `${folder}/`), path].find(matches);
    // Packages ship test keys, which are no secret of the user's.
    const cache = outermost((name) => caches.ignores(name));
    if (cache !== undefined) return { kind: 'cache_path', path: cache, state };
    const secret = outermost((name) => secrets.hides(name)) ?? (secrets.hides(from) ? path : undefined);
    if (secret !== undefined) return { kind: 'secret_like_path', path: secret, state };
    return temporary.ignores(path) ? { kind: 'temporary_file', path, state } : undefined;
  };
}
