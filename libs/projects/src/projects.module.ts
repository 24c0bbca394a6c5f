import { ProjectAccess } from '@farhand/tooling';
import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ProjectDirectory } from './project-directory.js';
import { Project } from './project.entity.js';
import { ListProjects } from './tools/list-projects.tool.js';

@Global()
@Module({
  imports: [TypeOrmModule.forFeature([Project])],
  providers: [ProjectDirectory, { provide: ProjectAccess, useExisting: ProjectDirectory }, ListProjects],
  exports: [ProjectDirectory, ProjectAccess],
})
export class ProjectsModule {}
