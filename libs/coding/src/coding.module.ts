import { Module } from '@nestjs/common';
import { WorkOnProject } from './tools/work-on-project.tool.js';

@Module({ providers: [WorkOnProject] })
export class CodingModule {}
