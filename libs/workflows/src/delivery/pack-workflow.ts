import { baseId, checkpointsOf, fansOf } from '../definitions/model.js';
import { describeProblem } from '../definitions/problems.js';
import type { Turn } from '../engine/turn.js';
import type { Variable } from '../format/variable.schema.js';
import { SEPARATOR } from './pack-activity.js';
import { forFans, packBundle, packPlainRules } from './pack-bundle.js';
import { linkedResources } from './pack-resources.js';
import { type Parcel, toYaml, unchanged, unlessEmpty } from './parcel.js';

/** What an orchestrator needs: its techniques and rules, the variables, and a line for each activity. */
export function packWorkflow({ library, workflow, state, run }: Turn, parcel: Parcel): string {
  const { id, title, version, description, initialActivity, graph } = workflow.definition;
  const listed = workflow.techniques.workflow.map(({ ref }) => ({ ref, home: workflow.id }));
  const bundle = packBundle(
    parcel,
    library,
    [...listed, ...(fansOf(workflow).length > 0 ? forFans(library) : [])],
    'orchestrator',
  );
  const activities = [...workflow.activities.values()];
  const forPeople = activities.flatMap(checkpointsOf).filter(({ answeredBy }) => answeredBy);
  // One context meets each variable's meaning where a technique reads or writes it.
  const lines = [...workflow.variables.values()].map(
    (variable) => [variable.name, describeVariable(variable, parcel.isSolo)] as const,
  );
  const declared = Object.fromEntries(lines);
  const summary = {
    ...{ id, title, version, description, session_index: run.id, planning_folder_path: state.planningFolder },
    rules: packPlainRules(parcel, [...workflow.rules.universal, ...workflow.rules.workflow]),
    variables: unlessEmpty(declared) && (parcel.takes(declared) ? declared : unchanged(declared)),
    initialActivity,
    graph,
    activities: activities.map(({ definition: { id, name, required, artifactPrefix } }) => ({
      id,
      name,
      required: required === false ? false : undefined,
      artifactPrefix,
    })),
    personCheckpoints: unlessEmpty(forPeople.map((step) => baseId(step.id))),
    activity_load_errors: unlessEmpty(workflow.dropped.map(describeProblem)),
    unknown_keys: unlessEmpty(workflow.unknownKeys.map(describeProblem)),
  };
  const resource_refs = unlessEmpty(linkedResources(library, toYaml(bundle)));
  return parcel.send(toYaml({ ...bundle, resource_refs }) + SEPARATOR + toYaml(summary));
}

function describeVariable({ type, values, required, defaultValue, description }: Variable, briefly: boolean): unknown {
  if (briefly && defaultValue !== undefined && typeof defaultValue !== 'string') return defaultValue;
  const terms = `${required ? 'required ' : ''}${values?.join(' | ') ?? type}${defaultValue === undefined ? '' : ` = ${JSON.stringify(defaultValue)}`}`;
  return description && !briefly ? `${terms}; ${description}` : terms;
}
