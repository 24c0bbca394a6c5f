import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { ApplyPatchChecked } from './compat/apply-patch-checked.tool.js';
import { ApplyTextEdits } from './compat/apply-text-edits.tool.js';
import { ReadFile } from './compat/read-file.tool.js';
import { singleEditTools } from './compat/single-edit.tools.js';
import { ValidatePatch } from './compat/validate-patch.tool.js';
import { ProjectEditor } from './project-editor.js';
import { ApplyPatch } from './tools/apply-patch.tool.js';
import { ApplyUnifiedDiff } from './tools/apply-unified-diff.tool.js';
import { EditProjectFiles } from './tools/edit-project-files.tool.js';
import { ReadFiles } from './tools/read-files.tool.js';
import { UndoSessionChanges } from './tools/undo-session-changes.tool.js';
import { WriteProjectFile } from './tools/write-project-file.tool.js';

@Module({
  imports: [RunnersModule],
  providers: [
    ProjectEditor,
    ReadFiles,
    EditProjectFiles,
    ApplyPatch,
    ApplyUnifiedDiff,
    WriteProjectFile,
    UndoSessionChanges,
    ReadFile,
    ApplyTextEdits,
    ApplyPatchChecked,
    ValidatePatch,
    ...singleEditTools,
  ],
  exports: [ReadFiles],
})
export class FilesModule {}
