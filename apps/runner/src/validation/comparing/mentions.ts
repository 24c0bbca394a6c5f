import { BY_MAGIC, shown } from '../../git/raw-path.js';
import type { ObjectStore } from '../../snapshots/object-store.js';
import { CODE_EXTENSIONS } from '../../files/file-kinds.js';

export const IN_CODE = CODE_EXTENSIONS.map((extension) => `*.${extension}`);

/** For each word, the files of a snapshot that hold it, among those that match these globs. */
export async function findMentions(
  objects: ObjectStore,
  tree: string,
  words: string[],
  globs: string[],
): Promise<Map<string, string[]>> {
  const wanted = [...new Set(words)].filter((word) => /^[^\n\0]+$/.test(word));
  const found = new Map(wanted.map((word) => [word, new Set<string>()]));
  if (wanted.length > 0) {
    const args = [
      'grep',
      '-I',
      '-z',
      '--only-matching',
      '--fixed-strings',
      '--word-regexp',
      '-f',
      '-',
      tree,
      '--',
      ...globs,
    ];
    const git = objects.git();
    const result = await git.attempt(args, { ...BY_MAGIC, input: Buffer.from(`${wanted.join('\n')}\n`) });
    if (result.exitCode > 1) throw git.failure(args, result);
    for (const [, path = '', word = ''] of result.stdout.toString('latin1').matchAll(/[^:]+:([^\0]+)\0(.*)\n/gy))
      found.get(shown(word))?.add(shown(path));
  }
  return new Map([...found].map(([word, paths]) => [word, [...paths]]));
}
