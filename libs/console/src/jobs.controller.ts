import { type Call, FromText, IsWholeNumber, MayBeLeftOut, Operation, Operations } from '@farhand/admin';
import { type Job, JobAccess, JobWatch } from '@farhand/jobs';
import { ProjectDirectory } from '@farhand/projects';
import { DomainError, type LogPosition, LogStream, forPerson, readJobLog, readTranscript } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type ToolCall, isAtLeast } from '@farhand/tooling';
import type { JobOutput } from '@farhand/view-models';
import { StreamableFile } from '@nestjs/common';
import { IsIn } from 'class-validator';
import { Readable } from 'node:stream';
import { PersonCalls } from './person-calls.js';
import { Rows } from './rows.js';
import { view } from './view.js';

const PAGE_BYTES = 256 * 1024;
const WAIT_MS = 20_000;

class Position {
  @MayBeLeftOut() @FromText(Number) @IsWholeNumber(0, Number.MAX_SAFE_INTEGER) stdout?: number;
  @MayBeLeftOut() @FromText(Number) @IsWholeNumber(0, Number.MAX_SAFE_INTEGER) stderr = 0;
}

class Stream {
  @IsIn(LogStream.options) stream!: LogStream;
}

type Printed = Omit<JobOutput, 'job' | 'may_stop'>;

@Operations('person')
export class JobsController {
  constructor(
    private readonly calls: PersonCalls,
    private readonly access: JobAccess,
    private readonly watch: JobWatch,
    private readonly projects: ProjectDirectory,
    private readonly hub: RunnerHub,
    private readonly rows: Rows,
  ) {}

  @Operation({
    action: 'console.job',
    route: 'GET jobs/:job',
    summary: 'Its output. Given a position, waits for more.',
    input: Position,
    output: view<JobOutput>(),
  })
  async output(request: Call<Position, 'job'>): Promise<JobOutput> {
    const call = this.calls.of(request);
    const known = await this.access.job(call, request.params.job);
    const project = await this.projects.byKey(call.principal, known.projectKey);
    const { stdout, stderr } = request.input;
    const { job, printed } = await this.watch.until([known], call, {
      ms: stdout === undefined ? 0 : WAIT_MS,
      onOutput: true,
      look: async ([now = known]) => ({
        job: now,
        printed: await this.printedBy(now, stdout === undefined ? undefined : { stdout, stderr }, call),
      }),
      enough: (sight) => sight.job.isFinished || sight.job.status !== known.status || sight.printed.pieces.length > 0,
    });
    return { job: this.rows.job(job, [project]), may_stop: isAtLeast(project.role, 'developer'), ...printed };
  }

  @Operation({
    action: 'job.download',
    route: 'GET jobs/:job/log',
    summary: 'A whole log.',
    input: Stream,
    output: ['text/plain'],
  })
  async log(request: Call<Stream, 'job'>): Promise<StreamableFile> {
    const job = await this.access.job(this.calls.of(request), request.params.job);
    const { stream } = request.input;
    const read = (
      place: { line: number } | { byte: number },
    ): ReturnType<typeof this.hub.callRunner<typeof readJobLog>> => {
      const from = 'line' in place ? { startLine: place.line } : { startLine: 1, startByte: place.byte };
      return this.hub.callRunner(job.runnerKey, readJobLog, {
        jobId: job.id,
        stream,
        limit: 10_000,
        maxBytes: PAGE_BYTES,
        ...from,
      });
    };
    // The first page is read here, so that a refusal is still an error and not an empty file.
    let page = await read({ line: 1 });
    async function* pages(): AsyncGenerator<string> {
      for (; page.next; page = await read(page.next)) yield page.text;
      yield page.text;
    }
    const disposition = `attachment; filename="${job.id}.${stream}.log"`;
    return new StreamableFile(Readable.from(pages(), { objectMode: false }), {
      type: 'text/plain; charset=utf-8',
      disposition,
    });
  }

  @Operation({ action: 'job.stop', route: 'POST jobs/:job/stop', summary: 'Stop it.' })
  async stop(request: Call<undefined, 'job'>): Promise<void> {
    await this.calls.invoke(request, 'stop_job', { job_id: request.params.job, confirm: true });
  }

  private async printedBy(
    { id: jobId, runnerKey }: Job,
    after: LogPosition | undefined,
    { signal }: ToolCall,
  ): Promise<Printed> {
    try {
      return await this.hub.callRunner(runnerKey, readTranscript, { jobId, after, maxBytes: PAGE_BYTES }, signal);
    } catch (error) {
      if (!(error instanceof DomainError)) throw error;
      return {
        pieces: [],
        skipped: false,
        position: after ?? { stdout: 0, stderr: 0 },
        unavailable: forPerson(error).explanation,
      };
    }
  }
}
