import { Module } from '@nestjs/common';
import { ProjectsModule } from '../projects/projects.module.js';
import { Grants } from './grants.js';
import { MasksModule } from './masks/masks.module.js';
import { ProgramLauncher } from './program-launcher.js';
import { Sandbox } from './sandbox/sandbox.js';

@Module({
  imports: [MasksModule, ProjectsModule],
  providers: [Grants, ProgramLauncher, Sandbox],
  exports: [Grants, ProgramLauncher],
})
export class ProgramsModule {}
