import { Module } from '@nestjs/common';
import { ProjectsModule } from '../projects/projects.module.js';
import { SecretsModule } from '../secrets/secrets.module.js';
import { Grants } from './grants.js';
import { MasksModule } from './masks/masks.module.js';
import { ProgramLauncher } from './program-launcher.js';
import { Sandboxes } from './sandbox/sandboxes.js';

@Module({
  imports: [MasksModule, ProjectsModule, SecretsModule],
  providers: [Grants, ProgramLauncher, Sandboxes],
  exports: [Grants, ProgramLauncher, Sandboxes],
})
export class ProgramsModule {}
