import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { FilesModule } from '../files/files.module.js';
import { SearchProjectText } from './compat/search-project-text.tool.js';
import { Searcher } from './searcher.js';
import { ListProjectFiles } from './tools/list-project-files.tool.js';
import { ProjectOverview } from './tools/project-overview.tool.js';
import { SearchFileContext } from './tools/search-file-context.tool.js';
import { SearchProjectTexts } from './tools/search-project-texts.tool.js';

@Module({
  imports: [FilesModule, RunnersModule],
  providers: [Searcher, SearchProjectTexts, SearchProjectText, SearchFileContext, ListProjectFiles, ProjectOverview],
})
export class SearchModule {}
