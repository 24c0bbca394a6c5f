export { SessionLifecycleModule } from './session-lifecycle.module.js';
export { OutputReceipts } from './finishing/output-receipts.js';
export { WorkResults } from './finishing/work-results.js';
export { type Standing, Standings } from './finishing/standing.js';
export { judge } from './finishing/verdict.js';
export {
  SessionWorkflows,
  type WorkflowPointer,
  type WorkflowRequest,
  type WorkflowStart,
} from './opening/session-workflows.js';
export { RevisionMaker } from './finishing/revision-maker.js';
