import { ProjectsModule } from '@farhand/projects';
import { ToolingModule } from '@farhand/tooling';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { Policies } from './policies.js';
import { ProjectPolicy } from './project-policy.entity.js';

/** What each project's maintainers allow. Approvals and Review enforce it. */
@Module({
  imports: [TypeOrmModule.forFeature([ProjectPolicy]), ProjectsModule, ToolingModule],
  providers: [Policies],
  exports: [Policies],
})
export class PoliciesModule {}
