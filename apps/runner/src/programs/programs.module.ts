import { Module } from '@nestjs/common';
import { ProjectsModule } from '../projects/projects.module.js';
import { ProgramLauncher } from './program-launcher.js';
import { Sandbox } from './sandbox/sandbox.js';

@Module({ imports: [ProjectsModule], providers: [ProgramLauncher, Sandbox], exports: [ProgramLauncher] })
export class ProgramsModule {}
