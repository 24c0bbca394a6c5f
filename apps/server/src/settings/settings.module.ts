import { IdentityOptions, PublicAddress } from '@farhand/identity';
import { InstanceName } from '@farhand/mcp-apps';
import { OAuthOptions } from '@farhand/oauth';
import { Authority } from '@farhand/policies';
import { installed } from '@farhand/protocol';
import { RetentionOptions } from '@farhand/retention';
import { LinkOptions } from '@farhand/runners';
import { SignInOptions } from '@farhand/sign-in';
import { WorkflowOptions } from '@farhand/workflows';
import { type Abstract, type DynamicModule, Module, type Provider } from '@nestjs/common';
import { ServerAddress } from '../http/server-address.js';
import type { AccessOptions } from './access-options.js';
import { ServerSettings } from './server-settings.js';

/** Gives every module its part of the server's settings, and the server's address. */
@Module({})
export class SettingsModule {
  static forRoot(settings: ServerSettings, { identity, signIn, oauth }: AccessOptions): DynamicModule {
    const providers = [
      value(ServerSettings, settings),
      value(InstanceName, { text: settings.INSTANCE_NAME }),
      value(Authority, new Authority(settings.AUTHORITY_MODE)),
      value(IdentityOptions, identity),
      value(SignInOptions, signIn),
      value(OAuthOptions, oauth),
      value(LinkOptions, { heartbeatMs: settings.HEARTBEAT_SECS * 1000 }),
      value(RetentionOptions, {
        sessionDays: settings.SESSION_RETENTION_DAYS,
        auditDays: settings.AUDIT_RETENTION_DAYS,
      }),
      value(WorkflowOptions, {
        shippedRoot: installed('workflows'),
        root: settings.WORKFLOWS_DIR,
        enforce: settings.WORKFLOW_ENFORCEMENT === 'refuse',
      }),
      ServerAddress,
      { provide: PublicAddress, useExisting: ServerAddress },
    ];
    return { module: SettingsModule, global: true, providers, exports: providers };
  }
}

/** Nest does not check a value against its token's type. */
function value<Value>(provide: Abstract<Value>, useValue: NoInfer<Value>): Provider {
  return { provide, useValue };
}
