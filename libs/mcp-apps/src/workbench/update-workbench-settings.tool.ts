import { Database } from '@farhand/database';
import { type Input, type Output, Tool, type ToolCall, defineTool } from '@farhand/tooling';
import { z } from 'zod';
import { InstanceName } from '../instance-name.js';
import { WorkbenchSettings } from './workbench-settings.entity.js';

const spec = defineTool({
  name: 'update_workbench_settings',
  description: "For the Workbench: the user's own name for this server. null restores the server's.",
  category: 'apps',
  listing: 'app',
  scopes: ['communication:manage'],
  effect: 'record',
  target: 'none',
  input: z.strictObject({ display_name: z.string().trim().min(1).max(80).nullish() }),
  output: z.object({ display_name: z.string() }),
});

@Tool(spec)
export class UpdateWorkbenchSettings {
  constructor(
    private readonly database: Database,
    private readonly instance: InstanceName,
  ) {}

  async run(
    { display_name: displayName }: Input<typeof spec>,
    { principal: { ownerId } }: ToolCall,
  ): Promise<Output<typeof spec>> {
    await this.database.write<unknown>((manager) =>
      displayName
        ? manager.upsert(WorkbenchSettings, { ownerId, displayName }, ['ownerId'])
        : manager.delete(WorkbenchSettings, { ownerId }),
    );
    return { display_name: displayName ?? this.instance.text };
  }
}
