import { AuditModule } from '@farhand/audit';
import { IdentityModule } from '@farhand/identity';
import { SignInModule } from '@farhand/sign-in';
import { Module } from '@nestjs/common';
import { AccessTokens } from './access-tokens.js';
import { AuthorizationServer } from './authorization-server.js';
import { ClientController } from './http/client.controller.js';
import { ConsentController } from './http/consent.controller.js';
import { MetadataController } from './http/metadata.controller.js';
import { OAuthModule } from './oauth.module.js';
import { UnreadDocuments } from './unread-documents.js';

/** Without it, the server has no OAuth route and accepts no OAuth token. */
@Module({
  imports: [OAuthModule, AuditModule, IdentityModule, SignInModule],
  controllers: [MetadataController, ClientController, ConsentController],
  providers: [AccessTokens, AuthorizationServer, UnreadDocuments],
})
export class AuthorizationServerModule {}
