import { Module } from '@nestjs/common';
import { EditsModule } from '../edits/edits.module.js';
import { MasksModule } from '../programs/masks/masks.module.js';
import { ProgramsModule } from '../programs/programs.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { EditCheck } from './edit-check.js';
import { CallHierarchyHandler } from './handlers/call-hierarchy.handler.js';
import { DiagnosticsHandler } from './handlers/diagnostics.handler.js';
import { PositionHandler } from './handlers/position.handler.js';
import { Questions } from './handlers/questions.js';
import { StatusHandler } from './handlers/status.handler.js';
import { SymbolsHandler } from './handlers/symbols.handler.js';
import { Languages } from './languages/languages.js';
import { RenameHandler } from './rename/rename.handler.js';
import { ServerLauncher } from './server/server-launcher.js';
import { ServerPool } from './server/server-pool.js';

@Module({
  imports: [EditsModule, MasksModule, ProgramsModule, ProjectsModule],
  providers: [
    Languages,
    ServerLauncher,
    ServerPool,
    Questions,
    StatusHandler,
    PositionHandler,
    CallHierarchyHandler,
    SymbolsHandler,
    DiagnosticsHandler,
    RenameHandler,
    EditCheck,
  ],
})
export class LspModule {}
