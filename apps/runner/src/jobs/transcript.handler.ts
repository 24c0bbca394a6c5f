import { type InputOf, type LogPosition, type OutputOf, readTranscript } from '@farhand/protocol';
import { Injectable } from '@nestjs/common';
import { existsSync } from 'node:fs';
import { RunnerConfig } from '../config/runner-config.js';
import { Handles } from '../connection/handles.js';
import { fromCharacterStart } from '../files/bytes.js';
import { JobFiles } from './job-files.js';
import { JobLauncher } from './job-launcher.js';
import { readTurns } from './logs/turns.js';
import { logsOf } from './supervisor/records.js';
import { unknownJob } from './unknown-job.js';

type Transcript = OutputOf<typeof readTranscript>;

@Injectable()
export class TranscriptHandler {
  constructor(
    private readonly config: RunnerConfig,
    private readonly files: JobFiles,
    private readonly launcher: JobLauncher,
  ) {}

  /** Of more than `maxBytes`, it gives the end. */
  @Handles(readTranscript)
  async read({ jobId, after, maxBytes }: InputOf<typeof readTranscript>): Promise<Transcript> {
    const dir = logsOf(this.files.dir(jobId));
    if (!(await this.launcher.state(jobId)) || !existsSync(dir)) throw unknownJob();
    const logs = { stdout: await this.files.log(jobId, 'stdout'), stderr: await this.files.log(jobId, 'stderr') };
    const from: LogPosition = after ?? { stdout: 0, stderr: 0 };
    const turns = await readTurns(dir, from, { stdout: logs.stdout.size, stderr: logs.stderr.size });

    let excess =
      turns.reduce((sum, { start, end }) => sum + end - start, 0) -
      Math.min(maxBytes, this.config.settings.policy.max_output_bytes);
    const skipped = excess > 0 || logs.stdout.droppedAfter(from.stdout) + logs.stderr.droppedAfter(from.stderr) > 0;
    const [pieces, position]: [Transcript['pieces'], LogPosition] = [[], { ...from }];
    for (const { stream, start, end } of turns) {
      const bytes = await logs[stream].read(Math.min(end, start + Math.max(0, excess)), end);
      excess -= end - start;
      position[stream] = end;
      if (bytes.length > 0) pieces.push({ stream, text: fromCharacterStart(bytes).toString() });
    }
    return { command: after ? undefined : this.files.shownCommand(jobId).read()?.text, pieces, skipped, position };
  }
}
