import { AuditModule } from '@farhand/audit';
import { IdentityModule } from '@farhand/identity';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { OAuthClient } from './store/client.entity.js';
import { Clients } from './store/clients.js';
import { OAuthGrant } from './store/grant.entity.js';
import { Grants } from './store/grants.js';
import { OAuthRecord } from './store/record.entity.js';
import { Records } from './store/records.js';

/** The stored clients and grants, which admins can tidy even while the authorization server is off. */
@Module({
  imports: [TypeOrmModule.forFeature([OAuthClient, OAuthGrant, OAuthRecord]), AuditModule, IdentityModule],
  providers: [Clients, Grants, Records],
  exports: [Clients, Grants, Records],
})
export class OAuthModule {}
