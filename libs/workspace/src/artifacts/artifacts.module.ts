import { IdentityModule } from '@farhand/identity';
import { ProjectsModule } from '@farhand/projects';
import { RunnersModule } from '@farhand/runners';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ArtifactLink } from './artifact-link.entity.js';
import { ArtifactLinks } from './artifact-links.js';
import { ArtifactStreams } from './artifact-streams.js';
import { ReadProjectArtifactChunk } from './compat/read-project-artifact-chunk.tool.js';
import { DownloadController } from './download.controller.js';
import { AbortArtifactUpload } from './tools/abort-artifact-upload.tool.js';
import { BeginArtifactUpload } from './tools/begin-artifact-upload.tool.js';
import { FinishArtifactUpload } from './tools/finish-artifact-upload.tool.js';
import { InspectProjectArtifact } from './tools/inspect-project-artifact.tool.js';
import { SaveProjectArtifact } from './tools/save-project-artifact.tool.js';
import { TransferProjectArtifact } from './tools/transfer-project-artifact.tool.js';
import { UploadArtifactChunk } from './tools/upload-artifact-chunk.tool.js';

@Module({
  imports: [TypeOrmModule.forFeature([ArtifactLink]), IdentityModule, ProjectsModule, RunnersModule],
  controllers: [DownloadController],
  providers: [
    ArtifactLinks,
    ArtifactStreams,
    TransferProjectArtifact,
    SaveProjectArtifact,
    InspectProjectArtifact,
    ReadProjectArtifactChunk,
    BeginArtifactUpload,
    UploadArtifactChunk,
    FinishArtifactUpload,
    AbortArtifactUpload,
  ],
})
export class ArtifactsModule {}
