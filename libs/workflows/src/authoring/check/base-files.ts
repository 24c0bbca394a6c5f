import { DomainError, decodeDefinition, errorMessage, isDefinitionFile } from '@farhand/protocol';
import { spawnSync } from 'node:child_process';
import type { Files } from '../../definitions/model.js';

const MAX_BYTES = 256 * 1024 * 1024;

/** The root's definitions at the commit where HEAD and `ref` parted. It touches neither the index nor the files. */
export function filesAtBase(root: string, ref: string): { commit: string; files: Files } {
  const git = (args: string[], input?: string): Buffer => {
    const { status, stdout, stderr, error } = spawnSync('git', args, { cwd: root, input, maxBuffer: MAX_BYTES });
    if (status === 0) return stdout;
    const cause = error ? errorMessage(error) : stderr.toString().trim() || 'it shares no history with HEAD';
    throw new DomainError(
      'invalid_arguments',
      `Cannot compare with ${ref} (${cause}).`,
      'Give a ref of the repository that holds the root.',
    );
  };
  const commit = git(['merge-base', '--end-of-options', 'HEAD', ref]).toString().trim();
  const blobs = [
    ...git(['ls-tree', '-r', '-z', commit])
      .toString()
      .matchAll(/100\d{3} blob (\w+)\t([^\0]+)\0/g),
  ]
    .map(([, id = '', path = '']) => ({ id, path }))
    .filter(({ path }) => isDefinitionFile(path));

  const contents = git(['cat-file', '--batch=%(objectsize)'], blobs.map(({ id }) => `${id}\n`).join(''));
  const files = new Map<string, string>();
  let offset = 0;
  for (const { path } of blobs) {
    const start = contents.indexOf('\n', offset) + 1;
    const end = start + Number(contents.toString('latin1', offset, start));
    files.set(path.normalize(), decodeDefinition(contents.subarray(start, end)));
    offset = end + 1;
  }
  return { commit, files };
}
