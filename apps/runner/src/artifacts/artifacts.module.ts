import { Module } from '@nestjs/common';
import { ArtifactReads } from './artifact-reads.js';
import { UploadStore } from './upload-store.js';
import { Uploads } from './uploads.js';

@Module({ providers: [ArtifactReads, UploadStore, Uploads] })
export class ArtifactsModule {}
