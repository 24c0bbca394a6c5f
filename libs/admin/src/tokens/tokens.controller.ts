import { Tokens, Users } from '@farhand/identity';
import { z } from 'zod';
import { IsLine, MayBeLeftOut } from '../operations/input.js';
import { ListOf, type Listed, listed, ownerIn } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';
import {
  IssuedView,
  Rotation,
  TokenQuery,
  TokenTerms,
  TokenView,
  issuedView,
  orderOf,
  tokenView,
} from './token-shapes.js';

class NewToken extends TokenTerms {
  @IsLine(80) username!: string;
}

class AnyTokenQuery extends TokenQuery {
  @MayBeLeftOut() @IsLine(80) username?: string;
}

const ListedToken = TokenView.extend({
  user_disabled: z.boolean().describe('Its user is disabled, so it is refused until they are enabled.'),
});

@Operations('admin')
export class TokensController {
  constructor(
    private readonly tokens: Tokens,
    private readonly users: Users,
  ) {}

  @Operation({
    action: 'token.list',
    route: 'GET tokens',
    summary: 'Tokens, newest first. all=true adds those that are revoked or expired.',
    input: AnyTokenQuery,
    output: ListOf(ListedToken),
  })
  async list({ input }: Call<AnyTokenQuery>): Promise<Listed<z.infer<typeof ListedToken>>> {
    const page = await this.tokens.list(
      { kind: input.kind, all: input.all, userId: await ownerIn(input, this.users) },
      input,
    );
    const userIds = page.rows.map(({ userId }) => userId);
    const [nameOf, disabled] = await Promise.all([this.users.namesOf(userIds), this.users.disabledAmong(userIds)]);
    return listed(page, (token) => ({
      ...tokenView(token, nameOf(token.userId)),
      user_disabled: disabled.has(token.userId),
    }));
  }

  @Operation({
    action: 'token.create',
    route: 'POST tokens',
    summary: "Issue a token. Without scopes, a user's has every tool scope and an admin's has only admin.",
    input: NewToken,
    output: IssuedView,
  })
  async create({ input, subject }: Call<NewToken>): Promise<IssuedView> {
    const user = await this.users.named(input.username);
    return issuedView(await this.tokens.issue(user, orderOf(input)), user.username, subject);
  }

  @Operation({
    action: 'token.rotate',
    route: 'POST tokens/:id/rotate',
    summary: 'Replace a token with one on the same terms. The old one ends after grace_minutes.',
    input: Rotation,
    output: IssuedView,
  })
  async rotate({ input, params, subject }: Call<Rotation, 'id'>): Promise<IssuedView> {
    const { id, userId } = await this.tokens.byId(params.id);
    const issued = await this.tokens.rotate(id, input.grace_minutes * 60_000);
    return issuedView(issued, await this.users.nameOf(userId), subject);
  }

  @Operation({ action: 'token.revoke', route: 'DELETE tokens/:id', summary: 'Revoke a token. Safe to repeat.' })
  async revoke({ params }: Call<undefined, 'id'>): Promise<void> {
    const { id, userId } = await this.tokens.byId(params.id);
    await this.tokens.revoke(userId, { id });
  }
}
