import { Module } from '@nestjs/common';
import { ReadFiles } from './tools/read-files.tool.js';

@Module({ providers: [ReadFiles] })
export class FilesModule {}
