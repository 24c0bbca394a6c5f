import type { Library } from '../definitions/library.js';
import { refsIn } from '../definitions/resource-links.js';
import type { Resource } from '../definitions/resources.js';
import { type Parcel, type Unchanged, unchanged } from './parcel.js';

/** Below this, saying that a section was sent costs about as much as sending it. */
const WORTH_LEAVING_OUT = 120;

/** Its text, less the sections that the agent already holds. */
export function packResource(parcel: Parcel, { file, blocks }: Resource): string | Unchanged {
  const isNew = blocks.map((block, at) => blocks.indexOf(block) < at || parcel.takes([file, block]));
  if (blocks.length > 0 && !blocks.some((block, at) => isNew[at] && blocks.indexOf(block) === at))
    return unchanged(blocks);
  const shown = blocks.map((block, at) =>
    isNew[at] || block.length < WORTH_LEAVING_OUT ? block : `${block.split('\n', 1).join()}\n(unchanged: sent earlier)`,
  );
  return shown.join('\n\n').replace(/^\|[-:| ]+\|$/gm, (tableRule) => tableRule.replace(/-{4,}/g, '---'));
}

/** The resources that a delivered text links to. A whole file stands for its sections. */
export function linkedResources({ resources }: Library, text: string): string[] {
  const refs = refsIn(text).filter((ref) => resources.has(ref));
  return refs.filter((ref) => !ref.includes('#') || !refs.includes(ref.slice(0, ref.indexOf('#'))));
}
