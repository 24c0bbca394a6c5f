// Loaded on first use, since it brings in the YAML library.
export { packActivity } from './pack-activity.js';
export { placeInGraph } from './pack-definition.js';
export { fetchNamedTechnique, fetchResource, fetchStepTechnique } from './pack-fetches.js';
export { packSteps } from './pack-steps.js';
export { packWorkflow } from './pack-workflow.js';
export { Parcel, toYaml } from './parcel.js';
