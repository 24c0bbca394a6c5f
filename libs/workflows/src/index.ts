export type { CheckReport, Comparison, Gate, Profile, WalkReport } from './authoring/index.js';
export { WorkflowConsole } from './hosted/workflow-console.js';
export { WorkflowsModule } from './hosted/workflows.module.js';
export { LOCAL_CALLER, type LocalOptions, LocalWorkflowsModule } from './local/local-workflows.module.js';
export { toWorkflowResult, workflowServer } from './mcp.js';
export { DEFAULT_LIMITS, type Limits } from './runs/limits.js';
export { WorkflowOptions } from './runs/run-host.js';

/** What `farhand workflow` measures with. It is apart, so that a server starts without the parsers. */
export const loadAuthoring = (): Promise<typeof import('./authoring/index.js')> => import('./authoring/index.js');
