import { type DynamicModule, Module } from '@nestjs/common';
import { ArtifactsModule } from './artifacts/artifacts.module.js';
import { BrowserModule } from './browser/browser.module.js';
import { ConfigModule } from './config/config.module.js';
import type { Confinement } from './config/confinement.js';
import type { RunnerConfig } from './config/runner-config.js';
import { ConnectionModule } from './connection/connection.module.js';
import { EditsModule } from './edits/edits.module.js';
import { ExtensionsModule } from './extensions/extensions.module.js';
import { JobsModule } from './jobs/jobs.module.js';
import { LspModule } from './lsp/lsp.module.js';
import { ProjectsModule } from './projects/projects.module.js';
import { ReadingModule } from './reading/reading.module.js';
import { RegistrationModule } from './registration/registration.module.js';
import { ReviewModule } from './review/review.module.js';
import { SearchModule } from './search/search.module.js';
import { SnapshotsModule } from './snapshots/snapshots.module.js';
import { StorageModule } from './storage/storage.module.js';
import { ValidationModule } from './validation/validation.module.js';
import { WorkflowsModule } from './workflows/workflows.module.js';
import { WorktreesModule } from './worktrees/worktrees.module.js';

@Module({
  imports: [
    ConnectionModule,
    ProjectsModule,
    RegistrationModule,
    ReadingModule,
    EditsModule,
    SearchModule,
    ArtifactsModule,
    ReviewModule,
    SnapshotsModule,
    JobsModule,
    ExtensionsModule,
    LspModule,
    BrowserModule,
    ValidationModule,
    WorkflowsModule,
    WorktreesModule,
    StorageModule,
  ],
})
export class RunnerModule {
  static forRoot(config: RunnerConfig, confinement: Confinement): DynamicModule {
    return { module: RunnerModule, imports: [ConfigModule.forRoot(config, confinement)] };
  }
}
