import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { Retention } from './retention.js';

@Module({ imports: [DiscoveryModule], providers: [Retention] })
export class RetentionModule {}
