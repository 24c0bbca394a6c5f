import { type DynamicModule, Module } from '@nestjs/common';
import { Confinement } from './confinement.js';
import { RunnerConfig } from './runner-config.js';

/** This is the runner's only global module. Every other is named in the `imports` of the modules that use it. */
@Module({})
export class ConfigModule {
  static forRoot(config: RunnerConfig, confinement: Confinement): DynamicModule {
    return {
      module: ConfigModule,
      global: true,
      providers: [
        { provide: RunnerConfig, useValue: config },
        { provide: Confinement, useValue: confinement },
      ],
      exports: [RunnerConfig, Confinement],
    };
  }
}
