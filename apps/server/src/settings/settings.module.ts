import { PublicAddress } from '@farhand/identity';
import { InstanceName } from '@farhand/mcp-apps';
import { type DynamicModule, Module } from '@nestjs/common';
import { ServerAddress } from '../http/server-address.js';
import { ServerSettings } from './server-settings.js';

/** Gives every module the server's settings and its address. */
@Module({})
export class SettingsModule {
  static forRoot(settings: ServerSettings): DynamicModule {
    const providers = [
      { provide: ServerSettings, useValue: settings },
      { provide: InstanceName, useValue: { text: settings.INSTANCE_NAME } },
      ServerAddress,
      { provide: PublicAddress, useExisting: ServerAddress },
    ];
    return { module: SettingsModule, global: true, providers, exports: providers };
  }
}
