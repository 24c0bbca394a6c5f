import { z } from 'zod';
import { unlessEmpty } from '@farhand/protocol';
import type { Turn } from '../engine/turn.js';
import { branchesInFlight } from '../runs/position.js';
import { RUN_STATUSES } from '../runs/run.entity.js';
import { remarksOf } from '../runs/runs.js';
import { Remarked } from './declaration.js';

export const Started = Remarked.extend({
  session_index: z.string(),
  workflow: z.object({
    id: z.string(),
    title: z.string(),
    version: z.string(),
    initialActivity: z.string().optional(),
  }),
  planning_slug: z.string().optional(),
  planning_folder_path: z.string().optional(),
  repo: z.string().optional(),
  repo_unbound: z.literal(true).optional(),
  resumed: z.literal(true).optional(),
  status: z.enum(RUN_STATUSES).optional(),
  current_activity: z.string().optional(),
  outstanding: z.array(z.string()).optional(),
  note: z.string().optional(),
});

export function describeStart(turn: Turn, resumed: boolean): z.input<typeof Started> {
  const { run, state, workflow } = turn;
  const isHomeless = run.slug !== null && state.planningFolder === undefined;
  return {
    session_index: run.id,
    workflow: { ...workflow.definition, id: workflow.id },
    planning_slug: run.slug ?? undefined,
    planning_folder_path: state.planningFolder,
    repo: state.repo,
    repo_unbound: state.repo === undefined || undefined,
    ...(resumed && { resumed, status: run.status, current_activity: turn.visit?.activity }),
    outstanding: unlessEmpty(branchesInFlight(state).map(({ id }) => id)),
    note: isHomeless ? 'This run has no planning folder. For one, give start_session a project.' : undefined,
    ...remarksOf(turn),
  };
}
