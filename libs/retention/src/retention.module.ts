import { Module } from '@nestjs/common';
import { DiscoveryModule } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { RetentionStart } from './retention-start.entity.js';
import { Retention } from './retention.js';

@Module({ imports: [DiscoveryModule, TypeOrmModule.forFeature([RetentionStart])], providers: [Retention] })
export class RetentionModule {}
