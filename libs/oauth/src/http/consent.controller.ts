import { Audit } from '@farhand/audit';
import { PublicAddress, RateLimit, type User } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { Links, PageController, SignIns, field, fieldValues, sendPage } from '@farhand/sign-in';
import { Body, Get, Param, Post, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { InteractionResults } from 'oidc-provider';
import { AuthorizationServer } from '../authorization-server.js';
import { displayName } from '../client-text.js';
import { ROUTES, queryOf, resourceOf } from '../protocol.js';
import { authorizationParameters, scopesAsked } from '../provider/parameters.js';
import { Clients } from '../store/clients.js';
import { Grants } from '../store/grants.js';
import { type StandIn, UnreadDocuments } from '../unread-documents.js';
import { type ConsentView, consentPage } from './consent-page.js';

type Asked = Pick<ConsentView, 'client' | 'redirectUri' | 'scopes'> & { redirectUris: string[] };

/** A person's way from a client's link, through sign-in and consent, back to the client. */
@PageController()
export class ConsentController {
  private readonly requests = new RateLimit('authorization requests from this address', 60, 60);

  constructor(
    private readonly server: AuthorizationServer,
    private readonly signIns: SignIns,
    private readonly clients: Clients,
    private readonly grants: Grants,
    private readonly unread: UnreadDocuments,
    private readonly links: Links,
    private readonly address: PublicAddress,
    private readonly audit: Audit,
  ) {}

  /** Sign-in comes first, so that a stranger cannot make the server fetch a document or redirect a browser. */
  @Get(ROUTES.authorization)
  async authorize(@Res() reply: FastifyReply): Promise<void> {
    await this.requests.take(reply.request.ip);
    const parameters = authorizationParameters(new URLSearchParams(queryOf(reply.request.url)), this.address.public);
    const route = `${ROUTES.authorization}?${parameters.toString()}`;
    if (!(await this.person(reply, route))) return;
    const [id, redirectUri] = [parameters.get('client_id') ?? '', parameters.get('redirect_uri') ?? ''];
    await this.unread.tryToRead(await this.server.provider(), id, redirectUri);
    void reply.send((await this.server.ask(reply, route)).body);
  }

  @Get(`${ROUTES.authorization}/:uid`)
  async resume(@Param('uid') uid: string, @Res() reply: FastifyReply): Promise<void> {
    void reply.send((await this.server.ask(reply, resumeRoute(uid))).body);
  }

  @Get('oauth/consent/:uid')
  async show(@Param('uid') uid: string, @Res() reply: FastifyReply): Promise<void> {
    const user = await this.person(reply, consentRoute(uid));
    if (user) this.ask(reply, uid, user, await this.asked(uid, reply));
  }

  @Post('oauth/consent/:uid')
  async answer(@Param('uid') uid: string, @Body() form: unknown, @Res() reply: FastifyReply): Promise<void> {
    const user = await this.person(reply, consentRoute(uid));
    if (!user) return;
    const asked = await this.asked(uid, reply);
    const allowed = field(form, 'answer') === 'allow';
    const scopes = asked.scopes.filter((scope) => fieldValues(form, 'scope').includes(scope));
    if (allowed && scopes.length === 0) {
      this.ask(reply.status(400), uid, user, asked, 'Tick at least one, or choose Deny.');
      return;
    }
    const grantId = allowed ? await this.grant(user, { ...asked, scopes }) : undefined;
    await this.audit.record({
      by: { name: user.username, credentialId: grantId, address: reply.request.ip },
      action: allowed ? 'oauth.allow' : 'oauth.deny',
      target: asked.client.id,
      detail: [asked.client.name, ...(allowed ? scopes : [])].join(' '),
    });
    const result: InteractionResults = grantId
      ? { login: { accountId: user.id }, consent: { grantId } }
      : { error: 'access_denied', error_description: 'The user did not allow it.' };
    await (await this.server.provider()).interactionResult(reply.request.raw, reply.raw, result);
    void reply.redirect(this.links.to(resumeRoute(uid)), 303);
  }

  /** Sends someone who is not signed in to do that, and then back to the route. */
  private async person(reply: FastifyReply, route: string): Promise<User | null> {
    const user = await this.signIns.userOf(reply.request);
    if (!user) void reply.redirect(this.links.signIn(route), 303);
    return user;
  }

  private ask(reply: FastifyReply, uid: string, { username }: User, asked: Asked, problem?: string): void {
    sendPage(reply, consentPage({ ...asked, username, signOutHref: this.links.signOut(consentRoute(uid)), problem }));
  }

  private async asked(uid: string, reply: FastifyReply): Promise<Asked> {
    const provider = await this.server.provider();
    const interaction = await provider.interactionDetails(reply.request.raw, reply.raw).catch(ifRefused);
    const id = field(interaction?.params, 'client_id');
    const redirectUri = field(interaction?.params, 'redirect_uri');
    const described = interaction?.uid === uid ? await this.describe(id, redirectUri) : undefined;
    if (!described) {
      const cause = 'This request has expired, was already answered, or began in another browser.';
      throw new DomainError('not_found', cause, 'Go back to the app and connect again.');
    }
    const stored = await this.clients.find(id);
    return {
      client: { id, name: described.name, kind: stored?.kind ?? 'document', isUnread: described.isUnread },
      redirectUri,
      redirectUris: described.redirectUris,
      scopes: scopesAsked(field(interaction?.params, 'scope')).filter(
        (scope) => stored?.scopes?.includes(scope) ?? true,
      ),
    };
  }

  private async describe(id: string, redirectUri: string): Promise<(StandIn & { isUnread: boolean }) | undefined> {
    const standIn = await this.unread.standIn(id, redirectUri);
    if (standIn) return { name: standIn.name, redirectUris: standIn.redirectUris, isUnread: true };
    const client = await (await this.server.provider()).Client.find(id).catch(ifRefused);
    // A request that began with a stand-in must not borrow the name of a document that has been read since.
    if (!client?.redirectUriAllowed(redirectUri)) return undefined;
    return { name: displayName(client.clientName), redirectUris: [...(client.redirectUris ?? [])], isUnread: false };
  }

  private async grant({ id: userId }: User, { client, redirectUris, scopes }: Asked): Promise<string> {
    await this.clients.noteApproval(client.kind, { ...client, redirectUris });
    const resource = resourceOf(this.address.public);
    return this.grants.begin({ userId, clientId: client.id, scopes: [...scopes], resource });
  }
}

function consentRoute(uid: string): string {
  return `/oauth/consent/${encodeURIComponent(uid)}`;
}

function resumeRoute(uid: string): string {
  return `${ROUTES.authorization}/${encodeURIComponent(uid)}`;
}

/** oidc-provider marks the errors that are the request's fault. */
function ifRefused(error: unknown): undefined {
  if ((error as { expose?: boolean }).expose) return undefined;
  throw error;
}
