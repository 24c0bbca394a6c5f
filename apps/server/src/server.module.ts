import { CodingModule } from '@farhand/coding';
import { DatabaseModule } from '@farhand/database';
import { IdentityModule, type IdentityOptions } from '@farhand/identity';
import { JobsModule } from '@farhand/jobs';
import { ProjectsModule } from '@farhand/projects';
import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { ToolingModule } from '@farhand/tooling';
import { ValidationModule } from '@farhand/validation';
import { ArtifactsModule, CheckpointsModule, FilesModule, SearchModule } from '@farhand/workspace';
import { type DynamicModule, Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD } from '@nestjs/core';
import { Callers } from './http/callers.js';
import { HttpErrorFilter } from './http/http-error.filter.js';
import { OriginGuard } from './http/origin.guard.js';
import { ServerAddress } from './http/server-address.js';
import { McpController } from './mcp/mcp.controller.js';
import { MIGRATIONS } from './migrations/index.js';
import { PublicController } from './rest/public.controller.js';
import { ToolsController } from './rest/tools.controller.js';
import { ServerSettings } from './settings/server-settings.js';

@Module({
  imports: [
    ToolingModule,
    ProjectsModule,
    SessionsModule,
    FilesModule,
    SearchModule,
    ArtifactsModule,
    CheckpointsModule,
    JobsModule,
    ValidationModule,
    ReviewModule,
    CodingModule,
  ],
  controllers: [McpController, ToolsController, PublicController],
  providers: [
    ServerAddress,
    Callers,
    { provide: APP_GUARD, useClass: OriginGuard },
    { provide: APP_FILTER, useClass: HttpErrorFilter },
  ],
})
export class ServerModule {
  static forRoot(settings: ServerSettings, dataDir: string, identity: IdentityOptions): DynamicModule {
    return {
      module: ServerModule,
      imports: [
        DatabaseModule.forRoot(dataDir, MIGRATIONS),
        IdentityModule.forRoot(identity),
        RunnersModule.forRoot({ heartbeatMs: settings.HEARTBEAT_SECS * 1000 }),
      ],
      providers: [{ provide: ServerSettings, useValue: settings }],
    };
  }
}
