import { VERSION, unlessEmpty } from '@farhand/protocol';
import { type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { META } from '../definitions/model.js';
import { DefinitionError } from '../definitions/problems.js';
import { Definitions, type Joined } from '../runs/definitions.js';
import { RunHost, WorkflowOptions } from '../runs/run-host.js';
import { Delivered, IN_SUITE } from './declaration.js';

const BOOTSTRAP = `${META}/bootstrap-protocol`;

const WITHOUT_META =
  'Choose from list_workflows and call start_session, then get_workflow. For each activity: next_activity, get_activity, ' +
  'and its steps. At a checkpoint: yield_checkpoint, ask the user, respond_checkpoint.';

const ON_THIS_SERVER = `## On this server

- Exits, checkpoints, value sets and loop bounds are checked. A refusal names what is legal.
- Report variables_changed to yield_checkpoint as well as to next_activity, so that gates can be judged.
- When an activity has no next one, end the run with next_activity { activity_id: "__terminal__" }.`;

@Injectable()
export class Catalogue {
  constructor(
    private readonly definitions: Definitions,
    private readonly host: RunHost,
  ) {}

  async seenBy(call: ToolCall): Promise<Joined & { hasFolders: boolean }> {
    const place = await this.host.placeOfCall(call);
    const { ids, libraryOf } = await this.definitions.offeredAt(place);
    return { libraryOf, ids: ids.filter((id) => id !== META), hasFolders: place.makeFolder !== undefined };
  }
}

const discover = defineTool({
  ...IN_SUITE,
  name: 'discover',
  description: 'Start here: how to begin a workflow.',
  effect: 'read',
  target: 'optional',
  input: z.strictObject({}),
  output: Delivered,
});

@Tool(discover)
export class Discover {
  constructor(private readonly catalogue: Catalogue) {}

  async run(_: unknown, call: ToolCall): Promise<Output<typeof discover>> {
    const { libraryOf, hasFolders } = await this.catalogue.seenBy(call);
    const { resources } = libraryOf(META);
    const bootstrap = resources.has(BOOTSTRAP) ? resources.get(BOOTSTRAP, META).blocks : [WITHOUT_META];
    const project = hasFolders ? '' : "\n- Give start_session the `project` that is to hold the run's planning folder.";
    return { text: [...bootstrap, ON_THIS_SERVER + project].join('\n\n') };
  }
}

const listWorkflows = defineTool({
  ...IN_SUITE,
  name: 'list_workflows',
  description: "The workflows that can be started. With project, that project's own too.",
  effect: 'read',
  target: 'optional',
  input: z.strictObject({}),
  output: z.object({
    workflows: z.array(
      z.object({ id: z.string(), title: z.string(), version: z.string(), tags: z.array(z.string()).optional() }),
    ),
    load_errors: z.array(z.string()).optional(),
  }),
});

@Tool(listWorkflows)
export class ListWorkflows {
  constructor(private readonly catalogue: Catalogue) {}

  async run(_: unknown, call: ToolCall): Promise<Output<typeof listWorkflows>> {
    const { libraryOf, ids } = await this.catalogue.seenBy(call);
    const loaded = ids.map((id) => libraryOf(id).load(id));
    const errors = loaded.flatMap((workflow) => (workflow instanceof DefinitionError ? workflow.message : []));
    return {
      workflows: loaded.flatMap((workflow) =>
        workflow instanceof DefinitionError ? [] : { ...workflow.definition, id: workflow.id },
      ),
      load_errors: unlessEmpty(errors),
    };
  }
}

const healthCheck = defineTool({
  ...IN_SUITE,
  name: 'health_check',
  description: 'Whether the server is up, and how many workflows it has.',
  effect: 'read',
  input: z.strictObject({}),
  output: z.object({
    status: z.literal('healthy'),
    version: z.string(),
    workflows_available: z.int(),
    enforcement: z.enum(['refuse', 'warn']),
    uptime_seconds: z.int(),
  }),
});

@Tool(healthCheck)
export class HealthCheck {
  constructor(
    private readonly catalogue: Catalogue,
    private readonly options: WorkflowOptions,
  ) {}

  async run(_: unknown, call: ToolCall): Promise<Output<typeof healthCheck>> {
    return {
      status: 'healthy',
      version: VERSION,
      workflows_available: (await this.catalogue.seenBy(call)).ids.length,
      enforcement: this.options.enforce ? 'refuse' : 'warn',
      uptime_seconds: Math.floor(process.uptime()),
    };
  }
}
