import { Module } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { LastUse } from './last-use.js';
import { loadProjects } from './project-loader.js';
import { ProjectRegistry } from './project-registry.js';
import { RegistryFiles } from './registry-files.js';

@Module({
  providers: [{ provide: ProjectRegistry, useFactory: loadProjects, inject: [RunnerConfig] }, RegistryFiles, LastUse],
  exports: [ProjectRegistry, RegistryFiles, LastUse],
})
export class ProjectsModule {}
