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
  const present = new Map<string, Pick<Project, 'key' | 'sourceKey' | 'status'>>();
  for (const { id: localId, root, name, description = null, allowPatch, worktree = null } of sourcesFirst(served)) {
    const facts = { name, description, allowPatch, worktree, retired: false };
    const earlier = stored.get(`${localId} ${root}`);
    stored.delete(`${localId} ${root}`);
    if (earlier) {
      present.set(localId, earlier);
      if (Object.entries(facts).some(([fact, value]) => !isDeepStrictEqual(earlier[fact as keyof typeof facts], value)))
        changes.changed.push({ key: earlier.key, ...facts });
      continue;
    }
    // A worktree without its source would have none of that one's policy and members.
    const source = worktree && (present.get(worktree.source) ?? known.find((row) => row.localId === worktree.source));
    const identity = { key: newId(''), id: qualifiedProjectId(clientId, localId), ownerId, runnerKey, localId, root };
    // Or a folder that an admin has closed could be registered again under another id.
    const closed = known.find((row) => row.status !== 'active' && overlap(row.root, root));
    const governance = {
      sourceKey: source?.sourceKey ?? source?.key ?? null,
      status: (closed ?? source)?.status ?? 'active',
    };
    present.set(localId, { ...identity, ...governance });
    changes.added.push({ ...identity, ...facts, ...governance });
  }
  return { ...changes, dropped: [...stored.values()].filter(({ retired }) => !retired) };
}

function sourcesFirst(served: Served[]): Served[] {
  const unplaced = new Map(served.map((project) => [project.id, project]));
  const withSources = (id = ''): Served[] => {
    const project = unplaced.get(id);
    unplaced.delete(id);
    return project ? [...withSources(project.worktree?.source), project] : [];
  };
  return served.flatMap(({ id }) => withSources(id));
}

export function isEmpty({ added, changed, dropped }: Changes): boolean {
  return added.length + changed.length + dropped.length === 0;
}
