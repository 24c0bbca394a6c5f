import { Global, Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { Dispatcher } from './dispatcher.js';
import { Outbox } from './outbox.js';
import { ServerLink } from './server-link.js';

@Global()
@Module({ imports: [DiscoveryModule], providers: [Dispatcher, Outbox, ServerLink], exports: [Outbox] })
export class ConnectionModule {}
