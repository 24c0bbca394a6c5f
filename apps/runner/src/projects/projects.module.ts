import { Module } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { loadProjects } from './project-loader.js';
import { ProjectRegistry } from './project-registry.js';
import { RegistryFiles } from './registry-files.js';

@Module({
  providers: [{ provide: ProjectRegistry, useFactory: loadProjects, inject: [RunnerConfig] }, RegistryFiles],
  exports: [ProjectRegistry, RegistryFiles],
})
export class ProjectsModule {}
