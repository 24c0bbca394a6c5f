import { ApprovalsModule } from '@farhand/approvals';
import { AuditModule } from '@farhand/audit';
import { IdentityModule } from '@farhand/identity';
import { OAuthModule } from '@farhand/oauth';
import { PoliciesModule } from '@farhand/policies';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SignInModule } from '@farhand/sign-in';
import { Module } from '@nestjs/common';
import { AuditController } from './audit/audit.controller.js';
import { ClientsController } from './oauth/clients.controller.js';
import { GrantsController, OwnGrantsController } from './oauth/grants.controller.js';
import { GrantViews } from './oauth/grant-views.js';
import { DocumentController, OPERATION_CONTROLLERS } from './operations/document.controller.js';
import { EnrolmentController } from './pairing/enrolment.controller.js';
import { OwnPairingController, PairingController } from './pairing/pairing.controller.js';
import { MembersController, OwnMembersController } from './projects/members.controller.js';
import { Membership } from './projects/membership.js';
import { PolicyController } from './projects/policy.controller.js';
import { ProjectsController } from './projects/projects.controller.js';
import { RunnersController } from './runners/runners.controller.js';
import { StorageController } from './storage/storage.controller.js';
import { OwnTokensController } from './tokens/own-tokens.controller.js';
import { TokensController } from './tokens/tokens.controller.js';
import { UsersController } from './users/users.controller.js';
import { WebhooksController } from './webhooks/webhooks.controller.js';

const CONTROLLERS = [
  UsersController,
  TokensController,
  ProjectsController,
  MembersController,
  PolicyController,
  WebhooksController,
  RunnersController,
  PairingController,
  ClientsController,
  GrantsController,
  AuditController,
  StorageController,
  OwnTokensController,
  OwnPairingController,
  OwnGrantsController,
  OwnMembersController,
  EnrolmentController,
];

/** What admins do for the team, and what each user does for themselves. */
@Module({
  imports: [
    ApprovalsModule,
    AuditModule,
    IdentityModule,
    OAuthModule,
    PoliciesModule,
    ProjectsModule,
    RunnersModule,
    SignInModule,
  ],
  controllers: [...CONTROLLERS, DocumentController],
  providers: [GrantViews, Membership, { provide: OPERATION_CONTROLLERS, useValue: CONTROLLERS }],
})
export class AdminModule {}
