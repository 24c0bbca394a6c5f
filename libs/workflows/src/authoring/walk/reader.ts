import type { Delivery, ToolClient } from './tool-client.js';

/** One agent's context: it follows every resource link that it is given, once. */
export class Reader {
  private readonly resources = new Set<string>();

  /** Without an id, it is the run's own agent. */
  constructor(
    private readonly client: ToolClient,
    private readonly agentId?: string,
  ) {}

  async read(tool: string, args: Record<string, unknown> = {}): Promise<Delivery> {
    const delivery = await this.client.fetch(tool, { ...args, agent_id: this.agentId });
    for (const ref of delivery.inlinedResources) this.resources.add(ref);
    for (const ref of delivery.resourceRefs) {
      if (this.resources.has(ref) || this.resources.has(ref.replace(/#.*/, ''))) continue;
      this.resources.add(ref);
      await this.client.fetch('get_resource', { resource_id: ref, agent_id: this.agentId });
    }
    return delivery;
  }
}
