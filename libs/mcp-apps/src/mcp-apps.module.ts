import { GoalsModule } from '@farhand/goals';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SessionLifecycleModule } from '@farhand/session-lifecycle';
import { SessionsModule } from '@farhand/sessions';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ReadResource } from './resources/read-resource.tool.js';
import { SearchResources } from './resources/search-resources.tool.js';
import { GetWorkResultState, PresentWorkResult } from './work-result.tools.js';
import { AttachWorkbenchChat, ConfirmWorkbenchDelivery } from './workbench/chat.tools.js';
import { OpenWorkbench } from './workbench/open-workbench.tool.js';
import { ReadWorkbenchState } from './workbench/read-workbench-state.tool.js';
import { SubmitWorkbenchWork } from './workbench/submit-workbench-work.tool.js';
import { UpdateWorkbenchSettings } from './workbench/update-workbench-settings.tool.js';
import { WorkbenchSettings } from './workbench/workbench-settings.entity.js';

/** The tools behind the two MCP Apps. Their pages are in apps/web. */
@Module({
  imports: [
    TypeOrmModule.forFeature([WorkbenchSettings]),
    GoalsModule,
    ProjectsModule,
    RunnersModule,
    SessionLifecycleModule,
    SessionsModule,
  ],
  providers: [
    PresentWorkResult,
    GetWorkResultState,
    OpenWorkbench,
    ReadWorkbenchState,
    UpdateWorkbenchSettings,
    SubmitWorkbenchWork,
    AttachWorkbenchChat,
    ConfirmWorkbenchDelivery,
    SearchResources,
    ReadResource,
  ],
})
export class McpAppsModule {}
