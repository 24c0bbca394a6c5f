import { isDeepStrictEqual } from 'node:util';
import { Variable, admits } from '../format/variable.schema.js';
import type { Activity } from './model.js';
import type { Problem } from './problems.js';
import type { WorkflowHead } from './workflow-head.js';

const TERMS = ['type', 'defaultValue', 'values'] as const;

/** One name is one variable. A declaration may leave out what another says of it, and may not say otherwise. */
export function mergeVariables(
  { definition }: WorkflowHead,
  activities: Activity[],
): { variables: Map<string, Variable>; problems: Problem[] } {
  const variables = new Map(definition.variables?.map((variable) => [variable.name, variable]));
  const problems: Problem[] = [];
  for (const { id, site, definition: own } of activities) {
    for (const declared of own.variables?.writes ?? []) {
      const merged = { ...declared, ...variables.get(declared.name) };
      const disputed = TERMS.find(
        (term) => declared[term] !== undefined && !isDeepStrictEqual(declared[term], merged[term]),
      );
      const fault = disputed ?? (admits(merged, merged.defaultValue) ? undefined : 'values');
      if (fault)
        problems.push({ ...site, detail: `${id} declares ${declared.name} again, and disagrees on its ${fault}` });
      variables.set(declared.name, merged);
    }
  }
  for (const output of activities.flatMap(({ routineOutputs }) => routineOutputs))
    variables.set(output.name, { ...output, ...variables.get(output.name) });
  return { variables, problems };
}
