import { JobsModule } from '@farhand/jobs';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { SessionsModule } from '@farhand/sessions';
import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { CellSlots } from './code-mode/cell-slots.js';
import { Cells } from './code-mode/cells.js';
import { CODE_MODE_TOOLS } from './code-mode/execute-code-mode.tools.js';
import { ExtensionCatalogue } from './extension-catalogue.js';
import { ResumeCandidates } from './guidance/resume-candidates.js';
import { WorkflowGuidance } from './guidance/workflow-guidance.js';
import { PluginAccess } from './plugins/plugin-access.js';
import { PluginCalls } from './plugins/plugin-calls.js';
import { PluginDiscovery } from './plugins/plugin-discovery.js';
import { PluginGateway } from './plugins/plugin-tool.tool.js';
import { Skills } from './skills/skills.js';
import { ListSkills } from './skills/tools/list-skills.tool.js';
import { LoadSkill } from './skills/tools/load-skill.tool.js';
import { ReadSkillFile } from './skills/tools/read-skill-file.tool.js';
import { RunSkillResource } from './skills/tools/run-skill-resource.tool.js';

const TOOLS = [ListSkills, LoadSkill, ReadSkillFile, RunSkillResource, PluginGateway, ...CODE_MODE_TOOLS];

@Module({
  imports: [JobsModule, ProjectsModule, RunnersModule, SessionsModule, ToolingModule],
  providers: [
    ExtensionCatalogue,
    Skills,
    PluginAccess,
    PluginDiscovery,
    PluginCalls,
    WorkflowGuidance,
    ResumeCandidates,
    Cells,
    CellSlots,
    ...TOOLS,
  ],
  exports: [ExtensionCatalogue],
})
export class ExtensionsModule {}
