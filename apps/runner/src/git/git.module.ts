import { Module } from '@nestjs/common';
import { SummaryHandler } from './summary.handler.js';

@Module({ providers: [SummaryHandler] })
export class GitModule {}
