import { type DynamicModule, Module } from '@nestjs/common';
import { ArtifactsModule } from './artifacts/artifacts.module.js';
import { RunnerConfig } from './config/runner-config.js';
import { ConnectionModule } from './connection/connection.module.js';
import { EditsModule } from './edits/edits.module.js';
import { ExtensionsModule } from './extensions/extensions.module.js';
import { FilesModule } from './files/files.module.js';
import { GitModule } from './git/git.module.js';
import { LspModule } from './lsp/lsp.module.js';
import { ProcessesModule } from './processes/processes.module.js';
import { ProjectsModule } from './projects/projects.module.js';
import { SearchModule } from './search/search.module.js';
import { SnapshotsModule } from './snapshots/snapshots.module.js';
import { ValidationModule } from './validation/validation.module.js';
import { WorkflowsModule } from './workflows/workflows.module.js';
import { WorktreesModule } from './worktrees/worktrees.module.js';

@Module({
  imports: [
    ConnectionModule,
    ProjectsModule,
    FilesModule,
    EditsModule,
    SearchModule,
    ArtifactsModule,
    GitModule,
    SnapshotsModule,
    ProcessesModule,
    ExtensionsModule,
    LspModule,
    ValidationModule,
    WorkflowsModule,
    WorktreesModule,
  ],
})
export class RunnerModule {
  static forRoot(config: RunnerConfig): DynamicModule {
    return {
      module: RunnerModule,
      global: true,
      providers: [{ provide: RunnerConfig, useValue: config }],
      exports: [RunnerConfig],
    };
  }
}
