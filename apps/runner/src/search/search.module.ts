import { Module } from '@nestjs/common';
import { Deadlines } from './deadlines.js';
import { FolderListing } from './folder-listing.js';
import { FolderSurvey } from './folder-survey.js';
import { TextSearch } from './text-search.js';

@Module({ providers: [Deadlines, TextSearch, FolderListing, FolderSurvey] })
export class SearchModule {}
