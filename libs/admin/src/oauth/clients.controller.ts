import {
  CLIENT_KINDS,
  type ClientKind,
  Clients,
  MAX_NAME_LENGTH,
  MAX_REDIRECT_URIS,
  type OAuthClient,
} from '@farhand/oauth';
import { DomainError, clip } from '@farhand/protocol';
import { SCOPES, type Scope } from '@farhand/tooling';
import { ArrayMaxSize, ArrayNotEmpty, IsArray, IsBoolean, IsIn, IsString, MaxLength } from 'class-validator';
import { z } from 'zod';
import { IsLine, MayBeLeftOut } from '../operations/input.js';
import { ListOf, type Listed, PageQuery, Time, listed, timeOf } from '../operations/listing.js';
import { type Call, Operation, Operations } from '../operations/operation.js';

class ClientQuery extends PageQuery {
  @MayBeLeftOut() @IsIn(CLIENT_KINDS) kind?: ClientKind;
}

class Redirects {
  @MaxLength(2000, { each: true })
  @IsString({ each: true })
  @ArrayMaxSize(MAX_REDIRECT_URIS)
  @ArrayNotEmpty()
  @IsArray()
  redirect_uris!: string[];
}

class NewClient extends Redirects {
  @IsLine(MAX_NAME_LENGTH) name!: string;
  @MayBeLeftOut() @IsIn(SCOPES, { each: true }) @ArrayNotEmpty() @IsArray() scopes?: Scope[];
  @MayBeLeftOut() @IsBoolean() public = false;
}

const ClientView = z.object({
  client_id: z.string(),
  name: z.string(),
  kind: z.enum(CLIENT_KINDS),
  redirect_uris: z.array(z.string()),
  scopes: z.array(z.enum(SCOPES)).nullable().describe('The most that it may be granted. Null for no limit.'),
  public: z.boolean(),
  created_at: Time,
  approved_at: Time.nullable(),
});
type ClientView = z.infer<typeof ClientView>;

const AddedClient = ClientView.extend({ client_secret: z.string().optional().describe('Shown only this once.') });

@Operations('admin')
export class ClientsController {
  constructor(private readonly clients: Clients) {}

  @Operation({
    action: 'oauth_client.list',
    route: 'GET oauth-clients',
    summary: 'OAuth clients, newest first.',
    input: ClientQuery,
    output: ListOf(ClientView),
  })
  async list({ input }: Call<ClientQuery>): Promise<Listed<ClientView>> {
    return listed(await this.clients.list({ kind: input.kind }, input), view);
  }

  @Operation({
    action: 'oauth_client.create',
    route: 'POST oauth-clients',
    summary: 'Add a preset client. A public one has no secret.',
    input: NewClient,
    output: AddedClient,
  })
  async create({ input, subject }: Call<NewClient>): Promise<z.infer<typeof AddedClient>> {
    const { name, redirect_uris, scopes } = input;
    const description = { name, redirectUris: usable(redirect_uris), scopes };
    const { client, secret } = await this.clients.addPreset(description, !input.public);
    Object.assign(subject, { target: client.id, detail: `${client.name}: ${redirect_uris.join(' ')}` });
    return { ...view(client), client_secret: secret };
  }

  @Operation({
    action: 'oauth_client.update',
    route: 'PATCH oauth-clients/:client_id',
    summary: "Replace a preset client's redirect addresses.",
    input: Redirects,
    output: ClientView,
  })
  async update({ input, params, subject }: Call<Redirects, 'client_id'>): Promise<ClientView> {
    const client = await this.clients.byId(params.client_id);
    if (client.kind !== 'preset')
      throw new DomainError(
        'invalid_arguments',
        'That client describes itself.',
        'Only a preset client can be changed.',
      );
    client.redirectUris = usable(input.redirect_uris);
    subject.detail = client.redirectUris.join(' ');
    await this.clients.setRedirectUris(client, client.redirectUris);
    return view(client);
  }

  @Operation({
    action: 'oauth_client.remove',
    route: 'DELETE oauth-clients/:client_id',
    summary: 'Remove a client, and end every grant to it.',
  })
  async remove({ params }: Call<undefined, 'client_id'>): Promise<void> {
    await this.clients.remove(await this.clients.byId(params.client_id));
  }
}

function usable(redirectUris: string[]): string[] {
  const wrong = redirectUris.find(
    (uri) =>
      !URL.canParse(uri) || !/^(https:\/\/|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(?=[:/]|$))[^\s#]*$/.test(uri),
  );
  if (wrong === undefined) return redirectUris;
  const cause = `${JSON.stringify(clip(wrong, 200))} cannot be a redirect address.`;
  throw new DomainError('invalid_arguments', cause, 'Give one that is https, or http on loopback, with no #fragment.');
}

function view({ id, name, kind, redirectUris, scopes, secretHash, createdAt, approvedAt }: OAuthClient): ClientView {
  const times = { created_at: timeOf(createdAt), approved_at: timeOf(approvedAt) };
  return { client_id: id, name, kind, redirect_uris: redirectUris, scopes, public: secretHash === null, ...times };
}
