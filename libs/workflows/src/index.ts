export { WorkflowConsole } from './hosted/workflow-console.js';
export { WorkflowsModule } from './hosted/workflows.module.js';
export { LOCAL_CALLER, type LocalOptions, LocalWorkflowsModule } from './local/local-workflows.module.js';
export { toWorkflowResult, workflowServer } from './mcp.js';
export { PinnedSource } from './runs/pinned-source.entity.js';
export { WorkflowRun } from './runs/run.entity.js';

/** What `farhand workflow` measures with. It is apart, so that a server starts without the parsers. */
export const loadAuthoring = (): Promise<typeof import('./authoring/index.js')> => import('./authoring/index.js');
