import { Tokens, Users } from '@farhand/identity';
import { ProjectCatalogue } from '@farhand/projects';
import { RunnerDirectory, RunnerHub } from '@farhand/runners';
import { z } from 'zod';
import { ListOf, type Listed, Time, UserPageQuery, listed, ownerIn, timeOf } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

const RunnerView = z.object({
  id: z.string(),
  client_id: z.string(),
  owner: z.string(),
  online: z.boolean(),
  version: z.string(),
  platform: z.string(),
  sandboxed: z.boolean(),
  last_seen_at: Time,
});
type RunnerView = z.infer<typeof RunnerView>;

@Operations('admin')
export class RunnersController {
  constructor(
    private readonly runners: RunnerDirectory,
    private readonly hub: RunnerHub,
    private readonly catalogue: ProjectCatalogue,
    private readonly tokens: Tokens,
    private readonly users: Users,
  ) {}

  @Operation({
    action: 'runner.list',
    route: 'GET runners',
    summary: 'Every runner that has connected, by client id.',
    input: UserPageQuery,
    output: ListOf(RunnerView),
  })
  async list({ input }: Call<UserPageQuery>): Promise<Listed<RunnerView>> {
    const page = await this.runners.list({ ownerId: await ownerIn(input, this.users) }, input);
    const nameOf = await this.users.namesOf(page.rows.map(({ ownerId }) => ownerId));
    return listed(page, ({ key, clientId, ownerId, lastSeenAt, facts: { version, platform, sandboxed } }) => {
      const online = this.hub.isOnline(key);
      const identity = { id: key, client_id: clientId, owner: nameOf(ownerId) };
      return {
        ...identity,
        online,
        version,
        platform,
        sandboxed,
        last_seen_at: timeOf(online ? Date.now() : lastSeenAt),
      };
    });
  }

  @Operation({
    action: 'runner.remove',
    route: 'DELETE runners/:runner',
    summary: 'Forget a runner and its projects, by id or client id, and revoke the tokens issued for that client id.',
  })
  async remove({ params, subject }: Call<undefined, 'runner'>): Promise<void> {
    const runner = await this.runners.named(params.runner);
    const { key, ownerId, clientId } = runner;
    Object.assign(subject, { target: clientId, detail: `owner ${await this.users.nameOf(ownerId)}` });
    await this.tokens.revoke(ownerId, { clientId });
    await this.runners.forget(runner);
    this.hub.linkOf(key)?.terminate();
    await this.catalogue.retireAllOf(key);
  }
}
