import { Global, Module } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { loadProjects } from './project-loader.js';
import { ProjectOperations } from './project-operations.js';
import { ProjectRegistry } from './project-registry.js';

@Global()
@Module({
  providers: [{ provide: ProjectRegistry, useFactory: loadProjects, inject: [RunnerConfig] }, ProjectOperations],
  exports: [ProjectRegistry],
})
export class ProjectsModule {}
