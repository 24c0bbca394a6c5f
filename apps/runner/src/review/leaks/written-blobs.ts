import type { Git } from '../../git/git.js';
import { isFileMode } from '../../git/modes.js';
import { fields, shown } from '../../git/raw-path.js';

const MAX_BLOB_BYTES = 32 * 1024 * 1024;
const BATCH_BYTES = 8 * 1024 * 1024;

/** A version of a file that some change wrote. */
export interface Written {
  path: string;
  id: string;
  /** What it replaced, under this name or another. */
  earlier: string[];
  commit?: string;
}

/** What a comparison adds or changes. `command` is the plumbing command and its operands; `commits` go to its stdin. */
export async function writtenBy(
  git: Git,
  [name = '', ...operands]: string[],
  commits: string[] = [],
): Promise<Written[]> {
  const input = Buffer.from(commits.map((commit) => `${commit}\n`).join(''));
  const args = [name, '-r', '-z', '--raw', '--relative', '--find-renames=100%', ...operands, '--'];
  const records = fields(await git.run(args, { input })).values();
  const written: Written[] = [];
  let commit: string | undefined;
  for (const record of records) {
    // A merge has a colon, a mode and an id for each of its parents.
    const parents = /^:*/.exec(record)?.[0].length ?? 0;
    if (parents === 0) {
      commit = record;
      continue;
    }
    const words = record.slice(parents).split(' ');
    if (parents === 1 && words.at(-1)?.startsWith('R')) records.next();
    const path = shown(records.next().value ?? '');
    const [mode = '', id = ''] = [words[parents], words[2 * parents + 1]];
    const earlier = words.slice(parents + 1, 2 * parents + 1);
    if (isFileMode(mode) && !earlier.includes(id)) written.push({ path, id, earlier, commit });
  }
  return written;
}

/** The contents of those ids that name blobs of a size worth reading, a few at a time. */
export async function* blobs(git: Git, ids: string[]): AsyncGenerator<[string, Buffer]> {
  if (ids.length === 0) return;
  const lines = (some: string[]): { input: Buffer } => ({ input: Buffer.from(some.map((id) => `${id}\n`).join('')) });
  const listed = await git.text(['cat-file', '--batch-check'], lines([...new Set(ids)]));
  const batches: { ids: string[]; bytes: number }[] = [];
  for (const [, id = '', size] of listed.matchAll(/^(\w+) blob (\d+)$/gm)) {
    if (Number(size) > MAX_BLOB_BYTES) continue;
    let batch = batches.at(-1);
    if (!batch || batch.bytes > BATCH_BYTES) batches.push((batch = { ids: [], bytes: 0 }));
    batch.ids.push(id);
    batch.bytes += Number(size);
  }
  for (const batch of batches) {
    const output = await git.run(['cat-file', '--batch'], lines(batch.ids));
    for (let at = 0; at < output.length;) {
      const start = output.indexOf('\n', at) + 1;
      const [id = '', , size = 0] = output.toString('latin1', at, start - 1).split(' ');
      yield [id, output.subarray(start, start + Number(size))];
      at = start + Number(size) + 1;
    }
  }
}
