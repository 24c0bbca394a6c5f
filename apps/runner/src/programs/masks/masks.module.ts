import { Module } from '@nestjs/common';
import { SecretsModule } from '../../secrets/secrets.module.js';
import { ProjectMasks } from './project-masks.js';

@Module({ imports: [SecretsModule], providers: [ProjectMasks], exports: [ProjectMasks] })
export class MasksModule {}
