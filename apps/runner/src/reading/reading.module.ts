import { Module } from '@nestjs/common';
import { MasksModule } from '../programs/masks/masks.module.js';
import { FileReader } from './file-reader.js';

@Module({ imports: [MasksModule], providers: [FileReader], exports: [FileReader] })
export class ReadingModule {}
