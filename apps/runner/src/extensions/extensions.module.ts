import { Module } from '@nestjs/common';
import { JobsModule } from '../jobs/jobs.module.js';
import { MasksModule } from '../programs/masks/masks.module.js';
import { ProgramsModule } from '../programs/programs.module.js';
import { ProjectsModule } from '../projects/projects.module.js';
import { ReadingModule } from '../reading/reading.module.js';
import { PluginCalls } from './plugins/plugin-calls.js';
import { PluginDiscovery } from './plugins/plugin-discovery.js';
import { Providers } from './plugins/providers.js';
import { SkillLibrary } from './skills/skill-library.js';
import { SkillReader } from './skills/skill-reader.js';
import { SkillScripts } from './skills/skill-scripts.js';

@Module({
  imports: [JobsModule, MasksModule, ProgramsModule, ProjectsModule, ReadingModule],
  providers: [SkillLibrary, SkillReader, SkillScripts, Providers, PluginDiscovery, PluginCalls],
})
export class ExtensionsModule {}
