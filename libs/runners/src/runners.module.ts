import { type DynamicModule, Module } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { RunnerDirectory } from './runner-directory.js';
import { RunnerHub } from './runner-hub.js';
import { RunnerRelay } from './runner-relay.js';
import { Runner } from './runner.entity.js';
import { LinkOptions, RunnerGateway } from './runner.gateway.js';

@Module({
  imports: [TypeOrmModule.forFeature([Runner])],
  providers: [RunnerHub, RunnerDirectory, RunnerGateway, RunnerRelay],
  exports: [RunnerHub, RunnerDirectory],
})
export class RunnersModule {
  static forRoot(options: LinkOptions): DynamicModule {
    return { module: RunnersModule, global: true, providers: [{ provide: LinkOptions, useValue: options }] };
  }
}
