import { Module } from '@nestjs/common';
import { ProjectsModule } from '../projects/projects.module.js';
import { Grants } from './grants.js';
import { ProgramLauncher } from './program-launcher.js';
import { Sandbox } from './sandbox/sandbox.js';

@Module({
  imports: [ProjectsModule],
  providers: [Grants, ProgramLauncher, Sandbox],
  exports: [Grants, ProgramLauncher],
})
export class ProgramsModule {}
