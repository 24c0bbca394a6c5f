import { activityVariables } from './activity-variables.js';
import type { Guard } from './corpus.js';
import * as structure from './structure-guards.js';
import * as variables from './variable-guards.js';

/** The one registry. A guard that is listed here runs in `check`, `--only` and `--base`. */
export const GUARDS: Record<string, Guard> = {
  'workflow-yaml': structure.workflowYaml,
  activities: structure.activities,
  refs: structure.refs,
  fragments: structure.fragments,
  'when-expression': structure.whenExpression,
  'resource-anchors': structure.resourceAnchors,
  'variable-model': variables.variableModel,
  'activity-variables': activityVariables,
  'binding-fidelity': variables.bindingFidelity,
  'decision-order': variables.decisionOrder,
  'set-action-values': variables.setActionValues,
  'self-provisioned-input': variables.selfProvisionedInput,
  'self-composed-set': variables.selfComposedSet,
  'activity-technique-overlap': structure.activityTechniqueOverlap,
  'inherited-inputs': structure.inheritedInputs,
};
