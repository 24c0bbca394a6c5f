import { type Call, IsLine, Operation, Operations } from '@farhand/admin';
import type { RunDetail, RunSummary } from '@farhand/view-models';
import { WorkflowConsole } from '@farhand/workflows';
import { view } from './view.js';

class Answer {
  @IsLine(1000) ticket!: string;
  @IsLine(500) option!: string;
}

@Operations('person')
export class WorkflowsController {
  constructor(private readonly runs: WorkflowConsole) {}

  @Operation({
    action: 'console.runs',
    route: 'GET workflows',
    summary: 'The latest runs.',
    output: view<RunSummary[]>(),
  })
  latest({ credential }: Call): Promise<RunSummary[]> {
    return this.runs.list(credential.principal);
  }

  @Operation({
    action: 'console.run',
    route: 'GET workflows/:id',
    summary: 'A run on its graph.',
    output: view<RunDetail>(),
  })
  one({ credential, params }: Call<undefined, 'id'>): Promise<RunDetail> {
    return this.runs.describe(credential.principal, params.id);
  }

  @Operation({
    action: 'workflow.answer',
    route: 'POST workflows/:id/answer',
    summary: 'Answer a checkpoint.',
    input: Answer,
  })
  async answer({ credential, params, input, subject }: Call<Answer, 'id'>): Promise<void> {
    subject.target = params.id;
    Object.assign(subject, await this.runs.answer(credential.principal, params.id, input));
  }
}
