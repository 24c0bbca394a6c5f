import { Database, type Reader } from '@farhand/database';
import { DomainError, clip, newId } from '@farhand/protocol';
import type { Owner } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { InjectRepository } from '@nestjs/typeorm';
import type { EntityManager } from 'typeorm';
import { workKey } from '../work-key.js';
import { Agent } from './agent.entity.js';

const MAX_AGENTS = 100;
const ENDPOINT_MS = 2 * 60_000;

interface Endpoint {
  endpoint_id: string;
  controller_generation: number;
}

@Injectable()
export class Agents {
  constructor(
    @InjectRepository(Agent) private readonly agents: Reader<Agent>,
    private readonly database: Database,
  ) {}

  async list({ ownerId }: Owner): Promise<{ agent_id: string; handle: string; display_name: string }[]> {
    const agents = await this.agents.find({ where: { ownerId }, order: { handle: 'ASC' } });
    return agents.map(({ id, handle, displayName }) => ({ agent_id: id, handle, display_name: displayName }));
  }

  async create(manager: EntityManager, { ownerId }: Owner, handle: string, displayName: string): Promise<string> {
    const taken = await manager.findOneBy(Agent, { ownerId, handle });
    if (taken) {
      const details = { agent_id: taken.id };
      throw new DomainError('already_exists', `You have an agent ${handle}.`, 'Use it, or choose another handle.', {
        details,
      });
    }
    if ((await manager.countBy(Agent, { ownerId })) >= MAX_AGENTS)
      throw new DomainError('too_large', `You have ${MAX_AGENTS} agents.`, 'Use one from list_agent_identities.');
    const id = newId('wc_dagent_');
    await manager.insert(Agent, { id, ownerId, handle, displayName, generation: 0 });
    return id;
  }

  /** Makes the calling App the agent's chat, for a short while, in place of any other. */
  attachChat(owner: Owner, id: string): Promise<Endpoint> {
    return this.database.transaction([workKey(owner)], async (manager) => {
      const generation = (await agentOf(manager, owner, id)).generation + 1;
      const endpointId = newId('wc_endpoint_');
      await manager.update(Agent, { id }, { endpointId, generation, endpointExpiresAt: Date.now() + ENDPOINT_MS });
      return { endpoint_id: endpointId, controller_generation: generation };
    });
  }

  async requireChat(manager: EntityManager, owner: Owner, id: string, claimed: Partial<Endpoint>): Promise<void> {
    const { endpointId, generation, endpointExpiresAt } = await agentOf(manager, owner, id);
    const isCurrent = endpointId === claimed.endpoint_id && generation === claimed.controller_generation;
    if (isCurrent && (endpointExpiresAt ?? 0) > Date.now()) return;
    const cause = 'No open Workbench holds a chat for that agent.';
    throw new DomainError('chat_unavailable', cause, 'Submit from the Workbench, or choose a provider on the runner.');
  }
}

export async function agentOf(manager: EntityManager, { ownerId }: Owner, id: string): Promise<Agent> {
  const agent = await manager.findOneBy(Agent, { id, ownerId });
  if (agent) return agent;
  throw new DomainError(
    'agent_identity_not_found',
    `You have no agent ${clip(id, 40)}.`,
    'Call list_agent_identities.',
  );
}
