import { type OutputOf, type listProjects, newId, qualifiedProjectId } from '@farhand/protocol';
import type { Runner } from '@farhand/runners';
import { isDeepStrictEqual } from 'node:util';
import { overlap } from './folders.js';
import type { Project } from './project.entity.js';

export type Served = OutputOf<typeof listProjects>[number];

interface Changes {
  added: Omit<Project, 'governingKey' | 'revision'>[];
  changed: Pick<Project, 'key' | 'name' | 'description' | 'allowPatch' | 'worktree' | 'retired'>[];
  dropped: Project[];
}

/** What makes a runner's stored projects match those that it serves. */
export function changesTo(known: Project[], served: Served[], { key: runnerKey, ownerId, clientId }: Runner): Changes {
  const changes: Changes = { added: [], changed: [], dropped: [] };
  const stored = new Map(known.map((row) => [`${row.localId} ${row.root}`, row]));
  for (const { id: localId, root, name, description = null, allowPatch, worktree = null } of served) {
    const facts = { name, description, allowPatch, worktree, retired: false };
    const earlier = stored.get(`${localId} ${root}`);
    stored.delete(`${localId} ${root}`);
    if (earlier) {
      if (Object.entries(facts).some(([fact, value]) => !isDeepStrictEqual(earlier[fact as keyof typeof facts], value)))
        changes.changed.push({ key: earlier.key, ...facts });
      continue;
    }
    const source = known.find((row) => !row.retired && row.localId === worktree?.source);
    const identity = { key: newId(''), id: qualifiedProjectId(clientId, localId), ownerId, runnerKey, localId, root };
    // Or a folder that an admin has closed could be registered again under another id.
    const closed = known.find((row) => row.status !== 'active' && overlap(row.root, root));
    const governance = { sourceKey: source?.governingKey ?? null, status: (closed ?? source)?.status ?? 'active' };
    changes.added.push({ ...identity, ...facts, ...governance });
  }
  return { ...changes, dropped: [...stored.values()].filter(({ retired }) => !retired) };
}

export function isEmpty({ added, changed, dropped }: Changes): boolean {
  return added.length + changed.length + dropped.length === 0;
}
