export { AdminModule } from './admin.module.js';
export { FromText, IsLine, IsWholeNumber, MayBeLeftOut } from './operations/input.js';
export { type Call, Operation, Operations } from './operations/operation.js';
export { PolicyChanges, policyFrom, viewPolicy } from './projects/policy.controller.js';
