import { ProjectAccess } from '@farhand/tooling';
import { Global, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Member } from './member.entity.js';
import { Members } from './members.js';
import { ProjectCatalogue } from './project-catalogue.js';
import { ProjectDirectory } from './project-directory.js';
import { Project } from './project.entity.js';
import { CreateProject } from './tools/create-project.tool.js';
import { ListAgents } from './tools/list-agents.tool.js';
import { ListProjects } from './tools/list-projects.tool.js';
import { RegisterProject } from './tools/register-project.tool.js';
import { RuntimeStatus } from './tools/runtime-status.tool.js';
import { UnregisterProject } from './tools/unregister-project.tool.js';

@Global()
@Module({
  imports: [TypeOrmModule.forFeature([Project, Member])],
  providers: [
    Members,
    ProjectCatalogue,
    ProjectDirectory,
    { provide: ProjectAccess, useExisting: ProjectDirectory },
    ListProjects,
    RegisterProject,
    CreateProject,
    UnregisterProject,
    ListAgents,
    RuntimeStatus,
  ],
  exports: [Members, ProjectCatalogue, ProjectDirectory, ProjectAccess],
})
export class ProjectsModule {}
