import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { CommandResults } from './command-results.js';
import { ReadJobTail } from './compat/read-job-tail.tool.js';
import { FreeFormCommands } from './free-form-commands.js';
import { JobAccess } from './job-access.js';
import { JobExpiry } from './job-expiry.js';
import { JobOutput } from './job-output.js';
import { JobTracker } from './job-tracker.js';
import { JobWatch } from './job-watch.js';
import { Job } from './job.entity.js';
import { Jobs } from './jobs.js';
import { ListJobs } from './tools/list-jobs.tool.js';
import { ObserveJobs } from './tools/observe-jobs.tool.js';
import { ReadJobLog } from './tools/read-job-log.tool.js';
import { RunJob } from './tools/run-job.tool.js';
import { RunProcess } from './tools/run-process.tool.js';
import { RunScript } from './tools/run-script.tool.js';
import { RunShell } from './tools/run-shell.tool.js';
import { StopJob } from './tools/stop-job.tool.js';
import { WaitForJobReadiness } from './tools/wait-for-job-readiness.tool.js';
import { WaitForJobTerminal } from './tools/wait-for-job-terminal.tool.js';
import { WriteJobInput } from './tools/write-job-input.tool.js';
import { WakeUp } from './wake-up.entity.js';
import { WakeUps } from './wake-ups.js';

const TOOLS = [
  ListJobs,
  ObserveJobs,
  ReadJobLog,
  ReadJobTail,
  RunJob,
  RunProcess,
  RunScript,
  RunShell,
  StopJob,
  WaitForJobReadiness,
  WaitForJobTerminal,
  WriteJobInput,
];

@Module({
  imports: [TypeOrmModule.forFeature([Job, WakeUp]), ProjectsModule, RunnersModule, ToolingModule],
  providers: [
    CommandResults,
    FreeFormCommands,
    JobAccess,
    JobExpiry,
    JobOutput,
    JobTracker,
    JobWatch,
    Jobs,
    WakeUps,
    ...TOOLS,
  ],
  exports: [CommandResults, JobAccess, JobWatch, Jobs],
})
export class JobsModule {}
