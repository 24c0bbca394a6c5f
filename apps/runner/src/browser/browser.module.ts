import { Module } from '@nestjs/common';
import { MasksModule } from '../programs/masks/masks.module.js';
import { ProgramsModule } from '../programs/programs.module.js';
import { BrowserHandler } from './browser.handler.js';
import { Browsers } from './browsers.js';

@Module({ imports: [MasksModule, ProgramsModule], providers: [Browsers, BrowserHandler] })
export class BrowserModule {}
