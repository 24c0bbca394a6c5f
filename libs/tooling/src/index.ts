export * from './declaration/arguments.js';
export * from './declaration/extensions.js';
export * from './declaration/principal.js';
export * from './declaration/tool-call.js';
export * from './declaration/tool.js';
