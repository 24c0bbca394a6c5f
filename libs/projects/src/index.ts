export { Project } from './project.entity.js';
export { ProjectDirectory } from './project-directory.js';
export { ProjectsModule } from './projects.module.js';
