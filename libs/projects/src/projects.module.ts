import { IdentityModule } from '@farhand/identity';
import { RunnersModule } from '@farhand/runners';
import { ProjectAccess, ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Member } from './member.entity.js';
import { Members } from './members.js';
import { ProjectCatalogue } from './project-catalogue.js';
import { ProjectDirectory } from './project-directory.js';
import { ProjectExpiry } from './project-expiry.js';
import { Project } from './project.entity.js';
import { CreateProject } from './tools/create-project.tool.js';
import { ListAgents } from './tools/list-agents.tool.js';
import { ListProjects } from './tools/list-projects.tool.js';
import { RegisterProject } from './tools/register-project.tool.js';
import { RuntimeStatus } from './tools/runtime-status.tool.js';
import { UnregisterProject } from './tools/unregister-project.tool.js';

@Module({
  imports: [TypeOrmModule.forFeature([Project, Member]), IdentityModule, RunnersModule, ToolingModule],
  providers: [
    Members,
    ProjectCatalogue,
    ProjectDirectory,
    ProjectExpiry,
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
