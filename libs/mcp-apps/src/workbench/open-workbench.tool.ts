import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { WORKBENCH_URI } from '../app-resources.js';

const spec = defineTool({
  name: 'open_webcodex_workbench',
  description: 'Show the user the Workbench, where they browse projects, sessions, files and goals, and submit work.',
  category: 'apps',
  listing: 'hidden',
  opensApp: WORKBENCH_URI,
  scopes: ['runtime:read', 'project:read'],
  effect: 'read',
  target: 'optional',
  input: z.strictObject({}),
  output: z.object({ project: z.string().optional(), session_id: z.string().optional(), note: z.string() }),
});

@Tool(spec)
export class OpenWorkbench {
  run(_: Input<typeof spec>, { project, session, publicUrl }: ToolCall): Output<typeof spec> {
    return {
      project: project?.id,
      session_id: session?.id,
      note: `A host with Apps now shows the Workbench. In any other, send the user to ${publicUrl}/console.`,
    };
  }
}
