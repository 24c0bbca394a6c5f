import { Users } from '@farhand/identity';
import { Grants } from '@farhand/oauth';
import { ListOf, type Listed, PageQuery, UserPageQuery, ownerIn } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';
import { GrantView, GrantViews } from './grant-views.js';

const LIST = { route: 'GET grants', output: ListOf(GrantView) } as const;
const REVOKE = { route: 'DELETE grants/:id', summary: "End a client's access, with all its tokens." } as const;

@Operations('admin')
export class GrantsController {
  constructor(
    private readonly grants: Grants,
    private readonly views: GrantViews,
    private readonly users: Users,
  ) {}

  @Operation({ ...LIST, action: 'grant.list', summary: 'Who has let which client in.', input: UserPageQuery })
  async list({ input }: Call<UserPageQuery>): Promise<Listed<GrantView>> {
    return this.views.list(await ownerIn(input, this.users), input);
  }

  @Operation({ ...REVOKE, action: 'grant.revoke' })
  revoke({ params }: Call<undefined, 'id'>): Promise<void> {
    return this.grants.revoke(params.id);
  }
}

@Operations('account')
export class OwnGrantsController {
  constructor(
    private readonly grants: Grants,
    private readonly views: GrantViews,
  ) {}

  @Operation({ ...LIST, action: 'account.grant.list', summary: 'The clients that you have let in.', input: PageQuery })
  list({ input, credential }: Call<PageQuery>): Promise<Listed<GrantView>> {
    return this.views.list(credential.principal.ownerId, input);
  }

  @Operation({ ...REVOKE, action: 'account.grant.revoke' })
  revoke({ params, credential }: Call<undefined, 'id'>): Promise<void> {
    return this.grants.revoke(params.id, credential.principal.ownerId);
  }
}
