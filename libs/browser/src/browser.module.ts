import { ReviewModule } from '@farhand/review';
import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { ControlBrowser } from './tools/control-browser.tool.js';
import { ObserveBrowser } from './tools/observe-browser.tool.js';

@Module({ imports: [ReviewModule, RunnersModule], providers: [ControlBrowser, ObserveBrowser] })
export class BrowserModule {}
