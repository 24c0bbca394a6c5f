export { Runner } from './runner.entity.js';
export { type ProjectAddress, RunnerHub } from './runner-hub.js';
export { RunnersModule } from './runners.module.js';
