export { overlap } from './folders.js';
export { Members } from './members.js';
export { ProjectCatalogue } from './project-catalogue.js';
export { ProjectDirectory, type UsableProject } from './project-directory.js';
export { PROJECT_STATUSES, Project, type ProjectStatus } from './project.entity.js';
export { ProjectsModule } from './projects.module.js';
