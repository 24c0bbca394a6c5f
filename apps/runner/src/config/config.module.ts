import { type DynamicModule, Module } from '@nestjs/common';
import { RunnerConfig } from './runner-config.js';

/** This is the runner's only global module. Every other is named in the `imports` of the modules that use it. */
@Module({})
export class ConfigModule {
  static forRoot(config: RunnerConfig): DynamicModule {
    return {
      module: ConfigModule,
      global: true,
      providers: [{ provide: RunnerConfig, useValue: config }],
      exports: [RunnerConfig],
    };
  }
}
