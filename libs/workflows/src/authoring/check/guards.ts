import { activityVariables } from './activity-variables.js';
import { checkpointEntry, descriptionHygiene } from './activity-style.js';
import { bindingFidelity } from './binding-fidelity.js';
import type { Guard } from './corpus.js';
import { artifactGuides, sectionFraming } from './resource-style.js';
import { reviewModeGating } from './review-mode.js';
import * as structure from './structure-guards.js';
import { audience, identifierQualification, techniqueTemplate } from './technique-style.js';
import * as variables from './variable-guards.js';

/** These hold definitions to a way of writing, so they run only where they are switched on. */
export const HOUSE_STYLE: Record<string, Guard> = {
  'identifier-qualification': identifierQualification,
  'technique-template': techniqueTemplate,
  'description-hygiene': descriptionHygiene,
  audience,
  'artifact-guides': artifactGuides,
  'section-framing': sectionFraming,
  'checkpoint-entry': checkpointEntry,
};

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
  'binding-fidelity': bindingFidelity,
  'decision-order': variables.decisionOrder,
  'set-action-values': variables.setActionValues,
  'self-provisioned-input': variables.selfProvisionedInput,
  'self-composed-set': variables.selfComposedSet,
  'activity-technique-overlap': structure.activityTechniqueOverlap,
  'inherited-inputs': structure.inheritedInputs,
  'review-mode-gating': reviewModeGating,
  ...HOUSE_STYLE,
};
