import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { ProjectsModule } from '../projects/projects.module.js';
import { Dispatcher } from './dispatcher.js';
import { Outbox } from './outbox.js';
import { ServerLink } from './server-link.js';

@Module({ imports: [DiscoveryModule, ProjectsModule], providers: [Dispatcher, Outbox, ServerLink], exports: [Outbox] })
export class ConnectionModule {}
