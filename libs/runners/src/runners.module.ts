import { IdentityModule } from '@farhand/identity';
import { Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { RunnerArrivals } from './runner-arrivals.js';
import { RunnerDirectory } from './runner-directory.js';
import { RunnerHub } from './runner-hub.js';
import { RunnerRelay } from './runner-relay.js';
import { Runner } from './runner.entity.js';
import { RunnerGateway } from './runner.gateway.js';

@Module({
  imports: [TypeOrmModule.forFeature([Runner]), IdentityModule],
  providers: [RunnerHub, RunnerDirectory, RunnerArrivals, RunnerGateway, RunnerRelay],
  exports: [RunnerHub, RunnerDirectory],
})
export class RunnersModule {}
