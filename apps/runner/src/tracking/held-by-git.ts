import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { MAX_TEXT_BYTES } from '../edits/text/edit-text.js';
import type { UndoRecord } from '../edits/undo/undo-log.js';
import { Git } from '../git/git.js';
import { deadline } from '../pacing/time-limits.js';
import type { Contents } from './mirror/contents.js';
import { GIT_PATIENCE_MS } from './mirror/git-location.js';

/** Where a file's content is after a checkout, a reset, a merge or a stash. Nearly always it is the first. */
const ROUNDS = [['HEAD'], ['', 'HEAD@{1}', 'ORIG_HEAD', 'stash', 'stash^3']];

/** Those of the records whose earlier content Git could not give back under the file's own name. */
export async function notHeldByGit(root: string, records: UndoRecord[], contents: Contents): Promise<UndoRecord[]> {
  const tops = new Map([[root, root]]);
  const topOf = (folder: string): string => {
    const top = tops.get(folder) ?? (existsSync(join(folder, '.git')) ? folder : topOf(dirname(folder)));
    tops.set(folder, top);
    return top;
  };
  const byTop = new Map<string, UndoRecord[]>();
  for (const record of records.filter(({ path }) => !/[\r\n]/.test(path))) {
    const top = topOf(dirname(join(root, record.path)));
    if (!byTop.has(top)) byTop.set(top, []);
    byTop.get(top)?.push(record);
  }

  const held = new Set<UndoRecord>();
  const signal = deadline(GIT_PATIENCE_MS);
  for (const [top, inTop] of byTop) {
    const git = new Git(top, { signal });
    for (const named of ROUNDS) {
      const open = inTop.filter((record) => !held.has(record));
      if (open.length === 0) break;
      // Git gives up the whole batch over a reflog that is too short, so that is asked for by itself.
      const places =
        named.includes('HEAD@{1}') && !(await exists(git, 'HEAD@{1}'))
          ? named.filter((name) => name !== 'HEAD@{1}')
          : named;
      const names = open.flatMap(({ path }) =>
        places.map((place) => `${place}:./${relative(top, join(root, path))}\n`),
      );
      const input = Buffer.from(names.join(''));
      const answers = (await git.text(['cat-file', '--batch-check'], { input }).catch(() => '')).split('\n');
      for (const [at, record] of open.entries())
        if (await isAmong(answers.slice(at * places.length, (at + 1) * places.length), record, contents))
          held.add(record);
    }
  }
  return records.filter((record) => !held.has(record));
}

function exists(git: Git, name: string): Promise<boolean> {
  return git.attempt(['rev-parse', '--quiet', '--verify', name]).then(
    ({ exitCode }) => exitCode === 0,
    () => false,
  );
}

async function isAmong(answers: string[], { before }: UndoRecord, contents: Contents): Promise<boolean> {
  const ids = answers.flatMap((answer) => /^([\da-f]+) blob \d+$/.exec(answer)?.[1] ?? []);
  const fits = before && !before.unread && (contents.sizeOf(before.sha256) ?? 0) <= MAX_TEXT_BYTES;
  const bytes = fits && ids.length > 0 ? await contents.read(before.sha256) : undefined;
  if (!bytes) return false;
  const isNamed = (content: Buffer): boolean =>
    ids.includes(
      createHash(ids[0]?.length === 64 ? 'sha256' : 'sha1')
        .update(`blob ${content.length}\0`)
        .update(content)
        .digest('hex'),
    );
  // Git may hold the file with other line endings.
  return isNamed(bytes) || isNamed(Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'));
}
