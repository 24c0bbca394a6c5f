import type { Leak } from '@farhand/protocol';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Git } from '../../git/git.js';
import { type MaskedLine, maskedLines, textOf } from '../../masking/masked-lines.js';
import type { Masks } from '../../masking/masks.js';
import { PRIVATE_KEY } from '../../masking/private-keys.js';
import { type Written, blobs } from './written-blobs.js';

const MAX_REMEMBERED = 100_000;
/** The blobs in which these masks find nothing. Each look at a session would otherwise read all of its files again. */
const clean = new WeakMap<Masks, Set<string>>();

/** A secret in one version of a file. */
export interface Found extends Omit<Leak, 'state'> {
  blob: string;
  /** What identifies it: its value or, for a private key, its lines. */
  values: string[];
}

/** The secrets in these versions that the versions before them did not hold. */
export async function secretsWritten(git: Git, written: Written[], masks: Masks): Promise<Found[]> {
  const now = await scan(
    git,
    written.map(({ id }) => id),
    masks,
  );
  const holding = written.filter(({ id }) => now.has(id));
  const before = await scan(
    git,
    holding.flatMap(({ earlier }) => earlier),
    masks,
  );
  return holding.flatMap(({ path, id, earlier, commit }) => {
    const oldLines = earlier.flatMap((blob) => before.get(blob) ?? []);
    const old = new Set(oldLines.flatMap(({ secrets }) => secrets.map(({ value }) => value)));
    const found: Found[] = [];
    let key: { found: Found; lastLine: number } | undefined;
    for (const { number: line, secrets } of now.get(id) ?? []) {
      for (const { kind: what, value } of secrets.filter(({ value }) => !old.has(value))) {
        const secret = { path, line, what, commit, blob: id, values: [value] };
        if (what === PRIVATE_KEY && key && line - key.lastLine <= 1) {
          key.found.values.push(value);
          key.lastLine = line;
        } else if (key?.lastLine !== line || !key.found.values.includes(value)) {
          found.push(secret);
          if (what === PRIVATE_KEY) key = { found: secret, lastLine: line };
        }
      }
    }
    return found;
  });
}

/** Leaves out what stands anywhere in a tree, so that moving or reusing an old value is not taken for a leak. */
export async function notInTree(git: Git, tree: string | undefined, found: Found[]): Promise<Found[]> {
  if (tree === undefined || found.length === 0) return found;
  const sought = new Set(found.flatMap(({ values }) => values));
  // On standard input, since arguments can be read by anyone on the machine.
  const args = [
    'grep',
    '--text',
    '--fixed-strings',
    '--only-matching',
    '-h',
    '--no-line-number',
    '--no-column',
    '--no-color',
    '-f',
    '-',
    tree,
    '--',
  ];
  const result = await git.attempt(args, { input: Buffer.from([...sought].map((value) => `${value}\n`).join('')) });
  if (result.exitCode > 1) throw git.failure(args, result);
  const old = [...new Set(result.stdout.toString().split('\n'))];
  // Git prints only the longest of the values that overlap.
  const isOld = new Set([...sought].filter((value) => old.some((text) => text.includes(value))));
  return found.filter(({ values }) => !values.every((value) => isOld.has(value)));
}

async function scan(git: Git, ids: string[], masks: Masks): Promise<Map<string, MaskedLine[]>> {
  const known = clean.get(masks) ?? new Set<string>();
  clean.set(masks, known);
  if (known.size > MAX_REMEMBERED) known.clear();
  const holding = new Map<string, MaskedLine[]>();
  for await (const [id, bytes] of blobs(
    git,
    ids.filter((id) => !known.has(id)),
  )) {
    const lines = maskedLines(textOf(bytes), masks);
    if (lines.length > 0) holding.set(id, lines);
    else known.add(id);
    await breathe();
  }
  return holding;
}
