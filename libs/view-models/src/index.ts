// What the server sends to the console and to the MCP Apps. Types only, so that the browser's code can share them.
export type * from './console.js';
export type * from './revisions.js';
export type * from './work-result.js';
export type * from './workbench.js';
export type * from './workflows.js';
