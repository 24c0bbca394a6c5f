import { ServerReport, lspStatus } from '@farhand/protocol';
import { RunnerHub } from '@farhand/runners';
import { type Input, type Output, type ProjectCall, Tool, defineTool } from '@farhand/tooling';
import { z } from 'zod';

const spec = defineTool({
  name: 'lsp_status',
  aliases: ['get_lsp_status'],
  description:
    "The project's languages and the state of each language server, with how to install a missing one. Starts nothing.",
  category: 'navigation',
  listing: 'extended',
  scopes: ['project:read'],
  effect: 'read',
  target: 'project',
  input: z.strictObject({}),
  output: z.object({
    detected_languages: z.array(z.string()),
    runs_project_code: z.boolean(),
    servers: z.array(ServerReport),
  }),
});

@Tool(spec)
export class LspStatus {
  constructor(private readonly hub: RunnerHub) {}

  async run(_input: Input<typeof spec>, call: ProjectCall): Promise<Output<typeof spec>> {
    const { detected, servers, runsProjectCode } = await this.hub.call(
      call.project,
      lspStatus,
      { glance: false },
      call.signal,
    );
    return { detected_languages: detected, runs_project_code: runsProjectCode, servers };
  }
}
