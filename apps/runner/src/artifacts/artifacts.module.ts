import { Module } from '@nestjs/common';
import { EditsModule } from '../edits/edits.module.js';
import { ArtifactReads } from './artifact-reads.js';
import { UploadStore } from './upload-store.js';
import { Uploads } from './uploads.js';

@Module({ imports: [EditsModule], providers: [ArtifactReads, UploadStore, Uploads] })
export class ArtifactsModule {}
