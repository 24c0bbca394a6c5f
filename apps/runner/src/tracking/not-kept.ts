import { clip, plural } from '@farhand/protocol';
import { shownPath } from '../edits/undo/undo-log.js';
import { MB } from '../snapshots/source-index.js';
import { listed } from './listed.js';
import type { Mirror } from './mirror/mirror.js';
import type { Node } from './mirror/tree.js';

/** What undo could not bring back, for a session that opens. Caches go without saying. */
export function notKept({ tree, git }: Mirror): string | undefined {
  const nodes = [...tree.exceptions].sort((a, b) => b.size - a.size);
  // Git never writes to an object, so a second name keeps it as well as a copy would.
  const linked = nodes.filter(({ unread, share }) => unread === 'linked' && share !== 'git');
  const unkept = nodes.filter(({ unread, skipped }) => unread === 'unkept' || (skipped && skipped !== 'cache'));
  const setting = linked.every(({ share }) => share === 'ignored') ? 'max_ignored_mb' : 'max_store_mb';
  const megabytes = Math.ceil(linked.reduce((sum, { size }) => sum + size, 0) / MB);
  const sentences = [
    linked.length > 0 &&
      `Undo can bring back ${namesOf(linked)} (${megabytes} MB, past snapshots.${setting}) if deleted, but not if overwritten.`,
    unkept.length > 0 && `Undo cannot bring back ${namesOf(unkept)}.`,
    git.own === undefined && "Undo does not cover Git's own data, which lies elsewhere.",
  ];
  return clip(sentences.filter(Boolean).join(' '), 1000) || undefined;
}

/** Many files go by the folders at the top that hold them. */
function namesOf(nodes: Node[]): string {
  const paths = nodes.map((node) => shownPath(node) + (node.kind === 'folder' ? '/' : ''));
  const byTop = new Map<string, number>();
  for (const top of paths.map((path) => path.replace(/\/.*/s, '/'))) byTop.set(top, (byTop.get(top) ?? 0) + 1);
  if (paths.length <= 3) return listed(paths);
  return listed(
    [...byTop].map(([top, count]) =>
      count > 1 ? `${plural(count, 'file')} in ${top}` : (paths.find((path) => path.startsWith(top)) ?? top),
    ),
  );
}
