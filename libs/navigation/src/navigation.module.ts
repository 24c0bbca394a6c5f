import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { ReadCallHierarchy } from './tools/call-hierarchy.tool.js';
import { DocumentDiagnostics } from './tools/document-diagnostics.tool.js';
import { DocumentSymbols } from './tools/document-symbols.tool.js';
import { FindReferences } from './tools/find-references.tool.js';
import { GotoDefinition } from './tools/goto-definition.tool.js';
import { Hover } from './tools/hover.tool.js';
import { LspStatus } from './tools/lsp-status.tool.js';
import { RenameSymbol } from './tools/rename-symbol.tool.js';
import { WorkspaceSymbols } from './tools/workspace-symbols.tool.js';

@Module({
  imports: [RunnersModule],
  providers: [
    LspStatus,
    DocumentSymbols,
    WorkspaceSymbols,
    GotoDefinition,
    FindReferences,
    ReadCallHierarchy,
    Hover,
    DocumentDiagnostics,
    RenameSymbol,
  ],
})
export class NavigationModule {}
