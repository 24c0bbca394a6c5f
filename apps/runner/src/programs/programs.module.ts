import { Module } from '@nestjs/common';
import { ProjectsModule } from '../projects/projects.module.js';
import { Sandbox } from './sandbox/sandbox.js';

@Module({ imports: [ProjectsModule], providers: [Sandbox], exports: [Sandbox] })
export class ProgramsModule {}
