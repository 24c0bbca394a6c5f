import { Module } from '@nestjs/common';
import { FilesModule } from '../files/files.module.js';
import { ProcessesModule } from '../processes/processes.module.js';
import { PluginCalls } from './plugins/plugin-calls.js';
import { PluginDiscovery } from './plugins/plugin-discovery.js';
import { Providers } from './plugins/providers.js';
import { SkillLibrary } from './skills/skill-library.js';
import { SkillReader } from './skills/skill-reader.js';
import { SkillScripts } from './skills/skill-scripts.js';

@Module({
  imports: [FilesModule, ProcessesModule],
  providers: [SkillLibrary, SkillReader, SkillScripts, Providers, PluginDiscovery, PluginCalls],
})
export class ExtensionsModule {}
