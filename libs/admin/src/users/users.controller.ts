import { OneTimeCodes, USERNAME, USER_ROLES, type User, type UserRole, Users } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { Links } from '@farhand/sign-in';
import { IsBoolean, IsEmail, IsIn, IsOptional, Matches } from 'class-validator';
import { z } from 'zod';
import { Folded, IsWholeNumber, MayBeLeftOut } from '../operations/input.js';
import { ListOf, type Listed, PageQuery, Time, listed, timeOf } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

class Profile {
  @MayBeLeftOut() @IsIn(USER_ROLES) role?: UserRole;
  @IsOptional() @Folded() @IsEmail() email?: string | null;
}

class NewUser extends Profile {
  @Folded()
  @Matches(USERNAME, { message: '$property must be a letter or digit (a-z, 0-9), then up to 63 more or ".", "-", "_"' })
  username!: string;
}

class UserChanges extends Profile {
  @MayBeLeftOut() @IsBoolean() disabled?: boolean;
}

class InvitationTerms {
  @MayBeLeftOut() @IsWholeNumber(1, 720) expires_in_hours = 72;
}

const UserView = z.object({
  username: z.string(),
  role: z.enum(USER_ROLES),
  email: z.string().nullable(),
  disabled: z.boolean(),
  created_at: Time,
});
type UserView = z.infer<typeof UserView>;

const Invitation = z.object({ url: z.string(), expires_at: Time });

@Operations('admin')
export class UsersController {
  constructor(
    private readonly users: Users,
    private readonly codes: OneTimeCodes,
    private readonly links: Links,
  ) {}

  @Operation({
    action: 'user.list',
    route: 'GET users',
    summary: 'Users, by name.',
    input: PageQuery,
    output: ListOf(UserView),
  })
  async list({ input }: Call<PageQuery>): Promise<Listed<UserView>> {
    return listed(await this.users.list(input), view);
  }

  @Operation({ action: 'user.create', route: 'POST users', summary: 'Add a user.', input: NewUser, output: UserView })
  async create({ input, subject }: Call<NewUser>): Promise<UserView> {
    subject.target = input.username;
    const user = await this.users.create(input.username, input);
    subject.detail = `role ${user.role}`;
    return view(user);
  }

  @Operation({
    action: 'user.update',
    route: 'PATCH users/:username',
    summary: 'Change a role or an email (null clears it), or disable a user, which suspends all their credentials.',
    input: UserChanges,
    output: UserView,
  })
  async update({ input, params, credential, subject }: Call<UserChanges, 'username'>): Promise<UserView> {
    const user = await this.users.named(params.username);
    Object.assign(subject, { target: user.username, detail: JSON.stringify(input) });
    if (user.id === credential.principal.ownerId && (input.disabled || input.role === 'user'))
      throw new DomainError(
        'invalid_arguments',
        'That would lock you out.',
        'Ask another admin, or use the bootstrap token.',
      );
    return view(await this.users.update(user, input));
  }

  @Operation({
    action: 'user.invite',
    route: 'POST users/:username/invitation',
    summary: 'A one-time link at which the user sets up, or resets, how they sign in. It replaces any earlier one.',
    input: InvitationTerms,
    output: Invitation,
  })
  async invite({ input, params }: Call<InvitationTerms, 'username'>): Promise<z.infer<typeof Invitation>> {
    const user = await this.users.named(params.username);
    const { code, secret } = await this.codes.issue('invitation', user, input.expires_in_hours * 3_600_000);
    return { url: this.links.to(`/invitation/${secret}`), expires_at: timeOf(code.expiresAt) };
  }
}

function view({ username, role, email, disabled, createdAt }: User): UserView {
  return { username, role, email, disabled, created_at: timeOf(createdAt) };
}
