import { DomainError } from '@farhand/protocol';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import type * as Delivery from '../delivery/index.js';
import type { Turn } from '../engine/turn.js';
import { withContext } from '../runs/run-store.js';
import { type Remarks, Runs } from '../runs/runs.js';
import { AgentId, ContextTokens, Delivered, IN_SUITE, Name, session_index } from './declaration.js';

const Recipient = z.strictObject({
  session_index,
  agent_id: AgentId.optional().describe('Names your context. What it was sent before is not sent again.'),
  bundle: z.enum(['reference', 'full']).optional().describe('full: send it all, such as after a summary.'),
});
const InFlight = Name.optional().describe('The activity or branch that you were sent to do.');
const Fetcher = Recipient.extend({ full: z.boolean().optional() });

interface Order {
  turn: Turn;
  parcel: Delivery.Parcel;
  byReference: boolean;
}

@Injectable()
export class Deliveries {
  constructor(private readonly runs: Runs) {}

  async send<Result extends object>(
    call: ToolCall,
    { name: tool }: { name: string },
    { session_index, agent_id, bundle, full, activity_id }: z.output<typeof Fetcher> & { activity_id?: string },
    pack: (delivery: typeof Delivery, order: Order) => Result,
  ): Promise<Result & Remarks> {
    const delivery = await import('../delivery/index.js');
    const act = { tool, agentId: agent_id, within: activity_id, locked: true, drives: tool === 'get_activity' };
    return this.runs.act(call, session_index, act, (turn, manager) => {
      const { agentId: own, contextMode } = turn.state;
      const agentId = agent_id ?? own;
      const byReference = contextMode === 'persistent' || bundle === 'reference';
      // Several contexts may go by the run's own name, so it is taken for one only when the caller says so.
      const resend =
        full === true || bundle === 'full' ? 'everything' : byReference || agentId !== own ? 'nothing' : 'steps';
      const isSolo = contextMode === 'persistent' && agentId === own && resend !== 'everything';
      return withContext(manager, { runId: turn.run.id, agentId }, (context) =>
        pack(delivery, {
          turn,
          byReference,
          parcel: new delivery.Parcel(context, resend, isSolo ? turn.run.workflowId : undefined),
        }),
      );
    });
  }
}

const getWorkflow = defineTool({
  ...IN_SUITE,
  name: 'get_workflow',
  description:
    "For the orchestrator: its techniques, then after --- the workflow's rules, variables, initialActivity, graph and activities.",
  effect: 'read',
  input: Recipient,
  output: Delivered,
});

@Tool(getWorkflow)
export class GetWorkflow {
  constructor(private readonly deliveries: Deliveries) {}

  run(input: Input<typeof getWorkflow>, call: ToolCall): Promise<Output<typeof getWorkflow>> {
    return this.deliveries.send(call, getWorkflow, input, ({ packWorkflow }, { turn, parcel }) => ({
      text: packWorkflow(turn, parcel),
    }));
  }
}

const getActivity = defineTool({
  ...IN_SUITE,
  name: 'get_activity',
  description:
    "For a worker: the techniques that the current activity needs, as far as context_tokens allows, then after --- the activity's steps.",
  effect: 'read',
  input: Recipient.extend({ context_tokens: ContextTokens, activity_id: InFlight }),
  output: Delivered.extend({
    batch: z.looseObject({ may_continue: z.boolean() }),
    exit_destinations: z.record(z.string(), z.unknown()).optional(),
    fan_instance: z.looseObject({ variable: z.string(), instance: z.int() }).optional(),
  }),
});

@Tool(getActivity)
export class GetActivity {
  constructor(private readonly deliveries: Deliveries) {}

  run(input: Input<typeof getActivity>, call: ToolCall): Promise<Output<typeof getActivity>> {
    return this.deliveries.send(
      call,
      getActivity,
      input,
      ({ packActivity, placeInGraph }, { turn, parcel, byReference }) => {
        const { text, batch } = packActivity(turn, parcel, {
          contextTokens: input.context_tokens,
          withResources: byReference,
        });
        return { text, batch: { ...batch }, ...placeInGraph(turn) };
      },
    );
  }
}

const getTechnique = defineTool({
  ...IN_SUITE,
  name: 'get_technique',
  description:
    "The technique of one of the current activity's steps, with what it inherits. technique_id fetches one that another refers to.",
  effect: 'read',
  input: Fetcher.extend({ step_id: Name.optional(), technique_id: Name.optional(), activity_id: InFlight }),
  output: Delivered,
});

@Tool(getTechnique)
export class GetTechnique {
  constructor(private readonly deliveries: Deliveries) {}

  run(input: Input<typeof getTechnique>, call: ToolCall): Promise<Output<typeof getTechnique>> {
    const { step_id, technique_id } = input;
    if (step_id !== undefined && technique_id !== undefined)
      throw new DomainError(
        'invalid_arguments',
        'step_id and technique_id each name a technique.',
        'Give one of them.',
      );
    return this.deliveries.send(call, getTechnique, input, (delivery, { turn, parcel }) => ({
      text: technique_id
        ? delivery.fetchNamedTechnique(turn, parcel, technique_id)
        : delivery.fetchStepTechnique(turn, parcel, step_id),
    }));
  }
}

const getResource = defineTool({
  ...IN_SUITE,
  name: 'get_resource',
  description: 'A resource that a technique links to, or one section of it: [workflow/]slug[#anchor].',
  effect: 'read',
  input: Fetcher.extend({ resource_id: z.string().min(1).max(500) }),
  output: Delivered,
});

@Tool(getResource)
export class GetResource {
  constructor(private readonly deliveries: Deliveries) {}

  run(input: Input<typeof getResource>, call: ToolCall): Promise<Output<typeof getResource>> {
    return this.deliveries.send(call, getResource, input, ({ fetchResource }, { turn, parcel }) => ({
      text: fetchResource(turn, parcel, input.resource_id),
    }));
  }
}
