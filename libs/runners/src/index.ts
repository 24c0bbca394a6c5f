export { Runner } from './runner.entity.js';
export { RunnerDirectory } from './runner-directory.js';
export { RunnerHub } from './runner-hub.js';
export { RunnerSocketAdapter } from './runner-socket.adapter.js';
export { LinkOptions } from './runner.gateway.js';
export { RunnersModule } from './runners.module.js';
