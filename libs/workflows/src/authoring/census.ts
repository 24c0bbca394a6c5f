import { type Location, connectionOptions } from '@farhand/database';
import { DomainError } from '@farhand/protocol';
import { existsSync } from 'node:fs';
import { DataSource, In } from 'typeorm';
import type { Library } from '../definitions/library.js';
import { DefinitionError } from '../definitions/problems.js';
import { inFlight } from '../runs/position.js';
import { RUN_STATUSES, WorkflowRun } from '../runs/run.entity.js';

interface CensusRequest extends Location {
  workflow?: string;
  /** `running`, the default, is all those in flight. */
  status?: string[];
  /** To say which runs these definitions would change under. */
  library?: Library;
}

interface Census {
  total: number;
  groups: { workflow: string; version: string; status: string; activity: string; runs: number; drift?: string }[];
  runs: {
    session_index: string;
    workflow: string;
    status: string;
    activity: string;
    slug?: string;
    parent?: string;
    updated_at: string;
  }[];
}

/** Counts every owner's runs, children included. It changes nothing, so a server may be using the folder. */
export async function takeCensus({
  dataDir,
  url,
  workflow,
  status = ['running'],
  library,
}: CensusRequest): Promise<Census> {
  const statuses = RUN_STATUSES.filter(
    (known) =>
      status.includes('all') || status.includes(known) || (status.includes('running') && known !== 'completed'),
  );
  const options = connectionOptions({ dataDir, url });
  if (!url && !existsSync(String(options.database)))
    throw new DomainError(
      'not_found',
      `No runs have been kept in ${dataDir}.`,
      'Give --data as it was given to `workflow serve` or to `server`.',
    );
  const source = await new DataSource({ ...options, entities: [WorkflowRun] }).initialize();
  const where = { status: In(statuses), ...(workflow !== undefined && { workflowId: workflow }) };
  const runs = await source.manager
    .find(WorkflowRun, { where, order: { workflowId: 'ASC', updatedAt: 'DESC' } })
    .finally(() => source.destroy());

  const groups = new Map<string, Census['groups'][number]>();
  const rows = runs.map((run) => {
    const { id, workflowId, version, slug, parentId, updatedAt, state } = run;
    const place = {
      workflow: workflowId,
      status: run.status,
      activity: inFlight(state).join(', '),
    };
    const key = JSON.stringify([place, version]);
    groups.set(key, {
      ...place,
      version,
      runs: (groups.get(key)?.runs ?? 0) + 1,
      drift: library && driftOf(run, library),
    });
    return {
      session_index: id,
      ...place,
      slug: slug ?? undefined,
      parent: parentId ?? undefined,
      updated_at: new Date(updatedAt).toISOString(),
    };
  });
  return { total: runs.length, groups: [...groups.values()], runs: rows };
}

function driftOf({ workflowId, version, state }: WorkflowRun, library: Library): string | undefined {
  if (!library.ids.includes(workflowId)) return 'the workflow is not in the root';
  const workflow = library.load(workflowId);
  if (workflow instanceof DefinitionError) return 'the workflow does not load';
  if (state.visit && !state.ended && !workflow.activities.has(state.visit.activity)) return 'its activity is gone';
  return workflow.definition.version === version ? undefined : `the root has ${workflow.definition.version}`;
}
