import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { type Exit, activitiesOf } from '../definitions/model.js';
import { DomainError, unlessEmpty } from '@farhand/protocol';
import { checkpointForAgent, openCheckpoint } from '../engine/checkpoints.js';
import { requireNoBranches } from '../engine/fans.js';
import { exitOf } from '../engine/routing.js';
import { Turn } from '../engine/turn.js';
import { reportVariables } from '../engine/variables.js';
import { type Resolution, resolveCheckpoint, yieldCheckpoint } from '../engine/yielding.js';
import { CheckpointOption } from '../format/activity.schema.js';
import type { Answer } from '../runs/run-state.js';
import { Runs } from '../runs/runs.js';
import { IN_SUITE, Name, Remarked, Variables, session_index } from './declaration.js';

const variables_changed = Variables.optional().describe('What the work so far has set, for its gate and its text.');

const TakenExit = z.object({
  id: z.string(),
  next_activity: z.union([z.string(), z.array(z.string())]),
  ends_activity: z.literal(true).optional(),
});

const Answered = Remarked.extend({
  checkpoint_id: z.string().optional(),
  resolved_option: z.string().optional(),
  effect: CheckpointOption.shape.effect,
  exit: TakenExit.optional(),
  dismissed: z.literal(true).optional(),
  answered_by: z.string().optional(),
});

function describeExit({ id, to, immediate }: Exit): z.input<typeof TakenExit> {
  return { id, next_activity: typeof to === 'string' ? to : activitiesOf(to), ends_activity: immediate || undefined };
}

function describeAnswer({ workflow, visit }: Turn, answer: Answer): z.input<typeof Answered> {
  const { checkpoint, option, effect, person } = answer;
  const activity = workflow.activities.get(visit?.activity ?? '');
  const exit = activity && exitOf(activity, answer);
  return {
    checkpoint_id: checkpoint,
    resolved_option: option,
    effect,
    exit: exit && describeExit(exit),
    dismissed: option === undefined || undefined,
    answered_by: person,
  };
}

const yieldSpec = defineTool({
  ...IN_SUITE,
  name: 'yield_checkpoint',
  description:
    'Pause at a checkpoint until it is answered. "replayed": it has this answer already, so go on. In a loop, each yield asks again unless it repeats an id#instance. An undeclared id with message and options is a question of your own.',
  effect: 'record',
  input: z.strictObject({
    session_index,
    checkpoint_id: z.string().min(1).max(500),
    variables_changed,
    message: z.string().min(1).max(8000).optional(),
    options: z
      .array(z.object({ id: Name, label: z.string().max(500), description: z.string().max(2000).optional() }))
      .min(2)
      .max(20)
      .optional(),
  }),
  output: Answered.extend({
    status: z.enum(['yielded', 'replayed']),
    variables_published: z.array(z.string()).optional(),
    note: z.string().optional(),
  }),
});

@Tool(yieldSpec)
export class YieldCheckpoint {
  constructor(private readonly runs: Runs) {}

  run(input: Input<typeof yieldSpec>, call: ToolCall): Promise<Output<typeof yieldSpec>> {
    const { checkpoint_id, variables_changed = {}, message, options } = input;
    return this.runs.act<Output<typeof yieldSpec>>(
      call,
      input.session_index,
      { tool: yieldSpec.name, locked: true, drives: true },
      (turn) => {
        if (turn.state.ended)
          throw new DomainError('run_completed', 'This run is complete.', 'Start another with start_session.');
        requireNoBranches(turn.state);
        reportVariables(turn, variables_changed);
        const result = yieldCheckpoint(turn, checkpoint_id, Object.keys(variables_changed), { message, options });
        if ('checkpoint' in result) return { status: 'replayed', ...describeAnswer(turn, result) };
        const closed = result.gate === false ? 'Its condition is false: dismiss it with condition_not_met.' : undefined;
        return {
          status: 'yielded',
          checkpoint_id: result.id,
          variables_published: unlessEmpty(Object.keys(variables_changed)),
          note: result.forPerson ? turn.circumstances.howToAsk : closed,
        };
      },
    );
  }
}

const presentSpec = defineTool({
  ...IN_SUITE,
  name: 'present_checkpoint',
  description: 'The open checkpoint, to put to the user.',
  effect: 'read',
  input: z.strictObject({ session_index }),
  output: Remarked.extend({
    checkpoint_id: z.string(),
    message: z.string(),
    options: z.array(CheckpointOption),
    defaultOption: z.string().optional(),
    autoAdvanceMs: z.int().optional(),
    blocking: z.boolean().optional(),
    condition_met: z.boolean().optional(),
    answeredBy: z.literal('person').optional(),
    note: z.string().optional(),
  }),
});

@Tool(presentSpec)
export class PresentCheckpoint {
  constructor(private readonly runs: Runs) {}

  run(input: Input<typeof presentSpec>, call: ToolCall): Promise<Output<typeof presentSpec>> {
    return this.runs.act(call, input.session_index, { tool: presentSpec.name }, (turn) => {
      const { id, gate, forPerson, ...shown } = openCheckpoint(turn);
      const theirs = forPerson && { answeredBy: 'person' as const, note: turn.circumstances.howToAsk };
      return { checkpoint_id: id, ...shown, condition_met: gate, ...theirs };
    });
  }
}

const respondSpec = defineTool({
  ...IN_SUITE,
  name: 'respond_checkpoint',
  description:
    "Answer the open checkpoint with exactly one of: the user's option_id; auto_advance, once its timer has run out; condition_not_met. One that is kept for a person cannot be answered here.",
  effect: 'record',
  input: z.strictObject({
    session_index,
    option_id: Name.optional(),
    auto_advance: z.boolean().optional(),
    condition_not_met: z.boolean().optional(),
    variables_changed,
  }),
  output: Answered,
});

@Tool(respondSpec)
export class RespondCheckpoint {
  constructor(private readonly runs: Runs) {}

  run(input: Input<typeof respondSpec>, call: ToolCall): Promise<Output<typeof respondSpec>> {
    const { option_id: option, variables_changed = {} } = input;
    const flags = (['auto_advance', 'condition_not_met'] as const).filter((flag) => input[flag]);
    const [resolution, another]: Resolution[] = [...flags, ...(option === undefined ? [] : [{ option }])];
    if (!resolution || another)
      throw new DomainError(
        'invalid_arguments',
        'A checkpoint takes one answer.',
        'Give exactly one of option_id, auto_advance and condition_not_met.',
      );
    return this.runs.act(call, input.session_index, { tool: respondSpec.name, drives: true }, (turn) => {
      checkpointForAgent(turn);
      reportVariables(turn, variables_changed);
      return describeAnswer(turn, resolveCheckpoint(turn, resolution, Object.keys(variables_changed)));
    });
  }
}

const resumeSpec = defineTool({
  ...IN_SUITE,
  name: 'resume_checkpoint',
  description: 'Confirm that the checkpoint has been answered, and get the answer.',
  effect: 'read',
  input: z.strictObject({ session_index }),
  output: Answered.extend({ status: z.literal('resumed') }),
});

@Tool(resumeSpec)
export class ResumeCheckpoint {
  constructor(private readonly runs: Runs) {}

  run(input: Input<typeof resumeSpec>, call: ToolCall): Promise<Output<typeof resumeSpec>> {
    return this.runs.act(call, input.session_index, { tool: resumeSpec.name, locked: true }, (turn) => {
      const last = turn.visit?.answers.at(-1);
      return { status: 'resumed' as const, ...(last && describeAnswer(turn, last)) };
    });
  }
}
