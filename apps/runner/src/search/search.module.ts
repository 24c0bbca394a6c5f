import { Module } from '@nestjs/common';
import { MasksModule } from '../programs/masks/masks.module.js';
import { Deadlines } from './deadlines.js';
import { FolderListing } from './folder-listing.js';
import { FolderSurvey } from './folder-survey.js';
import { TextSearch } from './text-search.js';

@Module({ imports: [MasksModule], providers: [Deadlines, TextSearch, FolderListing, FolderSurvey] })
export class SearchModule {}
