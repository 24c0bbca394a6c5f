import { AdminModule } from '@farhand/admin';
import { ApprovalsModule } from '@farhand/approvals';
import { AuditModule } from '@farhand/audit';
import { BrowserModule } from '@farhand/browser';
import { ClusterModule } from '@farhand/cluster';
import { ConsoleModule } from '@farhand/console';
import { DatabaseModule } from '@farhand/database';
import { GoalsModule } from '@farhand/goals';
import { BearerGuard, IdentityModule } from '@farhand/identity';
import { JobsModule } from '@farhand/jobs';
import { McpAppsModule } from '@farhand/mcp-apps';
import { NavigationModule } from '@farhand/navigation';
import { AuthorizationServerModule, OAuthModule } from '@farhand/oauth';
import { ProjectsModule } from '@farhand/projects';
import { RetentionModule } from '@farhand/retention';
import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { SessionLifecycleModule } from '@farhand/session-lifecycle';
import { SessionsModule } from '@farhand/sessions';
import { SignInModule } from '@farhand/sign-in';
import { ToolingModule } from '@farhand/tooling';
import { ValidationModule } from '@farhand/validation';
import { WorkflowsModule } from '@farhand/workflows';
import { ArtifactsModule, CheckpointsModule, FilesModule, SearchModule } from '@farhand/workspace';
import { type DynamicModule, Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD } from '@nestjs/core';
import { AllowedOrigins } from './http/allowed-origins.js';
import { Callers } from './http/callers.js';
import { Challenges } from './http/challenges.js';
import { HttpErrorFilter } from './http/http-error.filter.js';
import { OriginGuard } from './http/origin.guard.js';
import { AlreadyTold } from './mcp/already-told.js';
import { McpController } from './mcp/mcp.controller.js';
import { MIGRATIONS } from './migrations/index.js';
import { HealthController } from './operations/health.controller.js';
import { MetricsController } from './operations/metrics.controller.js';
import { Metrics } from './operations/metrics.js';
import { PublicController } from './rest/public.controller.js';
import { ToolsController } from './rest/tools.controller.js';
import type { AccessOptions } from './settings/access-options.js';
import type { ServerSettings } from './settings/server-settings.js';
import { SettingsModule } from './settings/settings.module.js';

@Module({
  imports: [
    ToolingModule,
    AuditModule,
    IdentityModule,
    SignInModule,
    OAuthModule,
    RunnersModule,
    ProjectsModule,
    SessionsModule,
    FilesModule,
    SearchModule,
    NavigationModule,
    BrowserModule,
    ArtifactsModule,
    CheckpointsModule,
    JobsModule,
    ValidationModule,
    ReviewModule,
    GoalsModule,
    ApprovalsModule,
    SessionLifecycleModule,
    McpAppsModule,
    WorkflowsModule,
    AdminModule,
    ConsoleModule,
    RetentionModule,
  ],
  controllers: [McpController, ToolsController, PublicController, HealthController, MetricsController],
  providers: [
    AllowedOrigins,
    Callers,
    Challenges,
    AlreadyTold,
    Metrics,
    { provide: APP_GUARD, useClass: OriginGuard },
    { provide: APP_GUARD, useClass: BearerGuard },
    { provide: APP_FILTER, useClass: HttpErrorFilter },
  ],
})
export class ServerModule {
  static forRoot(settings: ServerSettings, dataDir: string, access: AccessOptions): DynamicModule {
    return {
      module: ServerModule,
      imports: [
        ClusterModule.forRoot(settings.NATS_URL),
        DatabaseModule.forRoot(
          { dataDir, url: settings.DATABASE_URL, connections: settings.DATABASE_CONNECTIONS },
          MIGRATIONS,
        ),
        SettingsModule.forRoot(settings, access),
        ...(access.oauth.enabled ? [AuthorizationServerModule] : []),
      ],
    };
  }
}
