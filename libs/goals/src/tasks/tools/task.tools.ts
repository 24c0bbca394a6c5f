import { firstThatFit } from '@farhand/protocol';
import { type Input, type Output, ProjectAccess, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import {
  Id,
  IdempotencyKey,
  Instruction,
  READS,
  Title,
  WRITES,
  pageShape,
  paged,
  pagedShape,
} from '../../arguments.js';
import { Receipts } from '../../receipts.js';
import { AttemptView, TaskSummary, summaryOf } from '../task-views.js';
import { TASK_STATES } from '../task.entity.js';
import { Tasks } from '../tasks.js';

const create = defineTool({
  ...WRITES,
  name: 'create_agent_task',
  description: 'Record a task for an agent. Nothing runs until an attempt is started.',
  input: z.strictObject({
    title: Title,
    instruction: Instruction,
    assignee_agent_id: Id.optional(),
    referenced_project_id: z.string().max(300).optional(),
    idempotency_key: IdempotencyKey,
  }),
  output: z.object({ task: TaskSummary, replayed: z.boolean() }),
});

@Tool(create)
export class CreateAgentTask {
  constructor(
    private readonly tasks: Tasks,
    private readonly receipts: Receipts,
    private readonly projects: ProjectAccess,
  ) {}

  async run(input: Input<typeof create>, { principal }: ToolCall): Promise<Output<typeof create>> {
    const { title, instruction, assignee_agent_id: assigneeId, referenced_project_id: selector } = input;
    const project = selector ? await this.projects.resolve(principal, selector) : undefined;
    return this.receipts.once(principal, create.name, input, async (manager) => ({
      task: summaryOf(await this.tasks.create(manager, principal, { title, instruction, assigneeId, project })),
    }));
  }
}

const list = defineTool({
  ...READS,
  name: 'list_agent_tasks',
  description: "List the user's tasks, newest first.",
  input: z.strictObject({ state: z.enum(TASK_STATES).optional(), assignee_agent_id: Id.optional(), ...pageShape }),
  output: z.object({ tasks: z.array(TaskSummary), ...pagedShape }),
});

@Tool(list)
export class ListAgentTasks {
  constructor(private readonly tasks: Tasks) {}

  async run(input: Input<typeof list>, { principal, maxResultBytes }: ToolCall): Promise<Output<typeof list>> {
    const [found, count] = await this.tasks.list(principal, { ...input, assigneeId: input.assignee_agent_id });
    const tasks = firstThatFit(found.map(summaryOf), maxResultBytes - 200);
    return { tasks, ...paged(input.offset, tasks, count) };
  }
}

const read = defineTool({
  ...READS,
  name: 'read_agent_task',
  description: 'Read a task, with its instruction and its latest attempt.',
  input: z.strictObject({ task_id: Id }),
  output: z.object({ task: TaskSummary.extend({ instruction: z.string(), attempt: AttemptView.optional() }) }),
});

@Tool(read)
export class ReadAgentTask {
  constructor(private readonly tasks: Tasks) {}

  async run({ task_id }: Input<typeof read>, { principal }: ToolCall): Promise<Output<typeof read>> {
    return { task: await this.tasks.detailOf(await this.tasks.get(principal, task_id)) };
  }
}

const assign = defineTool({
  ...WRITES,
  name: 'assign_agent_task',
  description: 'Assign a task that is ready to an agent. Safe to repeat.',
  input: z.strictObject({ task_id: Id, assignee_agent_id: Id }),
  output: z.object({ task: TaskSummary }),
});

@Tool(assign)
export class AssignAgentTask {
  constructor(private readonly tasks: Tasks) {}

  async run(
    { task_id, assignee_agent_id }: Input<typeof assign>,
    { principal }: ToolCall,
  ): Promise<Output<typeof assign>> {
    return { task: summaryOf(await this.tasks.assign(principal, task_id, assignee_agent_id)) };
  }
}
