import { type DynamicModule, Module } from '@nestjs/common';
import { Bus } from './bus.js';
import { Drain } from './drain.js';

@Module({})
export class ClusterModule {
  /** Without NATS, the server is the only replica. */
  static forRoot(natsUrl: string | undefined): DynamicModule {
    const useFactory = async (): Promise<Bus> =>
      natsUrl ? (await import('./nats-bus.js')).NatsBus.connect(natsUrl) : new Bus();
    return {
      module: ClusterModule,
      global: true,
      providers: [Drain, { provide: Bus, useFactory }],
      exports: [Bus, Drain],
    };
  }
}
