import { type DynamicModule, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { AccessTokens } from './access-tokens.js';
import { AuthorizationServer } from './authorization-server.js';
import { ClientController } from './http/client.controller.js';
import { ConsentController } from './http/consent.controller.js';
import { MetadataController } from './http/metadata.controller.js';
import { OAuthOptions } from './options.js';
import { OAuthClient } from './store/client.entity.js';
import { Clients } from './store/clients.js';
import { OAuthGrant } from './store/grant.entity.js';
import { Grants } from './store/grants.js';
import { OAuthRecord } from './store/record.entity.js';
import { Records } from './store/records.js';

@Module({
  imports: [TypeOrmModule.forFeature([OAuthClient, OAuthGrant, OAuthRecord])],
  providers: [Clients, Grants, Records],
  exports: [Clients, Grants],
})
export class OAuthModule {
  /** Turned off, it serves no route and accepts no token, and admins can still tidy its clients and grants. */
  static forRoot(options: OAuthOptions): DynamicModule {
    return {
      module: OAuthModule,
      global: true,
      controllers: options.enabled ? [MetadataController, ClientController, ConsentController] : [],
      providers: [
        { provide: OAuthOptions, useValue: options },
        ...(options.enabled ? [AccessTokens, AuthorizationServer] : []),
      ],
    };
  }
}
