import { Module } from '@nestjs/common';
import { ProjectEditor } from './project-editor.js';
import { EditProjectFiles } from './tools/edit-project-files.tool.js';
import { ReadFiles } from './tools/read-files.tool.js';

@Module({ providers: [ProjectEditor, ReadFiles, EditProjectFiles] })
export class FilesModule {}
