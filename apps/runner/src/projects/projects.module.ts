import { Global, Module } from '@nestjs/common';
import { RunnerConfig } from '../config/runner-config.js';
import { loadProjects } from './project-loader.js';
import { ProjectRegistry } from './project-registry.js';
import { RegistrationHandler } from './registration.handler.js';
import { RegistryFiles } from './registry-files.js';

@Global()
@Module({
  providers: [
    { provide: ProjectRegistry, useFactory: loadProjects, inject: [RunnerConfig] },
    RegistryFiles,
    RegistrationHandler,
  ],
  exports: [ProjectRegistry, RegistryFiles],
})
export class ProjectsModule {}
