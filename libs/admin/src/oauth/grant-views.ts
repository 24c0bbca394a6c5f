import type { Paging } from '@farhand/database';
import { Users } from '@farhand/identity';
import { Clients, Grants } from '@farhand/oauth';
import { SCOPES } from '@farhand/tooling';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { type Listed, Time, listed, timeOf } from '../operations/listing.js';

export const GrantView = z.object({
  id: z.string(),
  username: z.string(),
  client_id: z.string(),
  client_name: z.string(),
  scopes: z.array(z.enum(SCOPES)),
  created_at: Time,
  last_used_at: Time.nullable(),
  expires_at: Time,
});
export type GrantView = z.infer<typeof GrantView>;

@Injectable()
export class GrantViews {
  constructor(
    private readonly grants: Grants,
    private readonly clients: Clients,
    private readonly users: Users,
  ) {}

  async list(ofUser: string | undefined, paging: Paging): Promise<Listed<GrantView>> {
    const page = await this.grants.list({ userId: ofUser }, paging);
    const nameOf = await this.users.namesOf(page.rows.map(({ userId }) => userId));
    const clientNames = await this.clients.namesOf(page.rows.map(({ clientId }) => clientId));
    return listed(page, ({ id, userId, clientId, scopes, createdAt, lastUsedAt, expiresAt }) => ({
      id,
      username: nameOf(userId),
      client_id: clientId,
      client_name: clientNames.get(clientId) ?? clientId,
      scopes,
      created_at: timeOf(createdAt),
      last_used_at: timeOf(lastUsedAt),
      expires_at: timeOf(expiresAt),
    }));
  }
}
