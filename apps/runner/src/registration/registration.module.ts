import { Module } from '@nestjs/common';
import { ProjectsModule } from '../projects/projects.module.js';
import { RegistrationHandler } from './registration.handler.js';

@Module({ imports: [ProjectsModule], providers: [RegistrationHandler] })
export class RegistrationModule {}
