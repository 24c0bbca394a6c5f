export { ArtifactsModule } from './artifacts/artifacts.module.js';
export { CheckpointsModule } from './checkpoints/checkpoints.module.js';
export { FilesModule } from './files/files.module.js';
export { SearchModule } from './search/search.module.js';
