export { CommandResult, CommandResults } from './command-results.js';
export { Job } from './job.entity.js';
export { JobAccess } from './job-access.js';
export { JobWatch } from './job-watch.js';
export { Jobs, jobIdOf } from './jobs.js';
export { JobsModule } from './jobs.module.js';
export { EndNotes, endNotes } from './end-notes.js';
export { Args, Cwd, RUN_TOOL } from './tools/run-arguments.js';
