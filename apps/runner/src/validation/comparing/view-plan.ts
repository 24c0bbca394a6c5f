import { DomainError } from '@farhand/protocol';
import { stat } from 'node:fs/promises';
import { ABSENT } from '../../git/changes.js';
import { type RawPath, shown } from '../../git/raw-path.js';
import type { ScratchFiles } from '../../jobs/job-files.js';
import type { ObjectStore } from '../../snapshots/object-store.js';
import { isStandIn } from '../../snapshots/stand-in.js';
import { SOURCE_FOLDER, type ViewPlan } from '../driver/plan.js';
import type { Trial } from './inquiry.js';
import { IN_CODE, findMentions } from './mentions.js';
import type { Scope } from './scope.js';

const MAX_VIEW_BYTES = 512 * 1024 * 1024;
const IN_SETTINGS = [
  '*.json',
  '*.toml',
  '*.cfg',
  '*.ini',
  '*.yaml',
  '*.yml',
  '*.mod',
  '*.work',
  '*Makefile',
  '*CMakeLists.txt',
];
const TITLES: Record<Trial['purpose'], string> = {
  present: 'The present source, on a view',
  clean: "The present source, without the session's ignored files",
  opening: 'The opening source',
  opening_tests: 'The opening tests on the present code',
  opening_code: 'The present tests on the opening code',
};

/** What turns the folder into a trial's source, and the contents that this takes. */
export async function planView(
  objects: ObjectStore,
  folder: string,
  { changes }: Scope,
  { purpose, tree, place }: Trial,
  hidden: RawPath[],
): Promise<{ view: ViewPlan; blobs: ScratchFiles }> {
  const differing = (await objects.differences(folder, tree)).map(({ after }) => after);
  const paths = new Set(differing.map(({ path }) => path));
  // Written anew, a changed file is newer than anything that was built from another version of it.
  const renewed =
    place === 'bare' ? changes.map(({ is }) => is).filter(({ path, mode }) => mode !== ABSENT && !paths.has(path)) : [];
  const wanted = [...differing.filter(({ mode }) => mode !== ABSENT), ...renewed];
  const ids = wanted.map(({ id }) => id);
  if ([...(await objects.sizes(ids)).values()].reduce((sum, size) => sum + size, 0) > MAX_VIEW_BYTES)
    throw new DomainError('too_large', `The two versions differ by more than ${MAX_VIEW_BYTES / 2 ** 20} MB.`, '');
  const contents = await objects.read(ids);
  const isCopied = ({ id }: { id: string }): boolean => !isStandIn(contents.get(id) ?? Buffer.alloc(0));
  const lost = differing.find((entry) => !isCopied(entry));
  if (lost)
    throw new DomainError(
      'too_large',
      `No copy was kept of ${shown(lost.path)}, which is over snapshots.max_file_mb.`,
      '',
    );

  const { root } = objects;
  const anchored = (await findMentions(objects, tree, [root], [...IN_CODE, ...IN_SETTINGS])).get(root) ?? [];
  const view: ViewPlan = {
    title: TITLES[purpose],
    device: (await stat(root)).dev,
    remove: differing.flatMap(({ path, mode }) => (mode === ABSENT ? path : [])),
    hide: place === 'bare' ? hidden : [],
    write: wanted.filter(isCopied),
    anchored: anchored.slice(0, 1),
  };
  return { view, blobs: Object.fromEntries([...contents].map(([id, content]) => [`${SOURCE_FOLDER}/${id}`, content])) };
}
