import { MIN_KEY_LENGTH } from '@farhand/identity';
import { AUTHORITY_MODES, type AuthorityMode } from '@farhand/policies';
import { DomainError } from '@farhand/protocol';
import { PROFILES, type Profile } from '@farhand/tooling';
import { applyDecorators } from '@nestjs/common';
import { plainToInstance } from 'class-transformer';
import {
  IsDefined,
  IsFQDN,
  IsIn,
  IsInt,
  IsOptional,
  IsUrl,
  Matches,
  Max,
  MaxLength,
  Min,
  MinLength,
  ValidateBy,
  ValidateIf,
  validateSync,
} from 'class-validator';
import 'reflect-metadata';
import {
  AsList,
  AsNumber,
  AsPath,
  AsWord,
  IsAddressOf,
  IsAddressRanges,
  IsBearerToken,
  IsSwitch,
  WEB_ADDRESS,
} from './setting-types.js';

/** Optional for a server that is alone. Replicas must all be given the same. */
const NeededByReplicas = (): PropertyDecorator =>
  applyDecorators(
    ValidateIf((all: ServerSettings, value) => value !== undefined || all.NATS_URL !== undefined),
    IsDefined({ message: '$property must be set with FARHAND_NATS_URL' }),
  );

/** Each field is the environment variable `FARHAND_<field>`. docs/server.md explains them. */
export class ServerSettings {
  @Matches(/^(\[[\da-f:.]+\]|[\w.-]+):\d{1,5}$/i, { message: '$property must be host:port, such as 0.0.0.0:8080' })
  ADDR = '127.0.0.1:8080';

  DATA?: string = undefined;

  @NeededByReplicas()
  @IsAddressOf(['postgres', 'postgresql'], 'postgres://user:password@host/database')
  DATABASE_URL?: string = undefined;

  @AsNumber
  @Max(200)
  @Min(2)
  @IsInt()
  DATABASE_CONNECTIONS = 10;

  @IsOptional()
  @IsAddressOf(['nats', 'tls'], 'nats://user:password@host:4222', { isList: true })
  NATS_URL?: string = undefined;

  @NeededByReplicas()
  @IsUrl(WEB_ADDRESS, { message: '$property must be an address such as https://farhand.example.com' })
  PUBLIC_URL?: string = undefined;

  @AsList
  @Matches(/^(\[[\da-f:.]+\]|[\w.-]+)(:\d+)?$/, {
    each: true,
    message: '$property must list names such as farhand.example.com',
  })
  ALLOWED_HOSTS: string[] = [];

  @AsList
  @IsUrl(WEB_ADDRESS, { each: true, message: '$property must list origins such as https://app.example.com' })
  ALLOWED_ORIGINS: string[] = [];

  @NeededByReplicas()
  @IsBearerToken
  @MinLength(MIN_KEY_LENGTH)
  TOKEN?: string = undefined;

  @IsOptional()
  @ValidateBy(
    {
      name: 'isOwn',
      validator: { validate: (token, field) => token !== (field?.object as ServerSettings | undefined)?.TOKEN },
    },
    { message: '$property must differ from FARHAND_TOKEN' },
  )
  @IsBearerToken
  @MinLength(MIN_KEY_LENGTH)
  METRICS_TOKEN?: string = undefined;

  @IsSwitch
  LOG_REQUESTS = true;

  @AsNumber
  @Max(300)
  @Min(0)
  @IsInt()
  DRAIN_SECS = 25;

  /** A job may run for a week, and its session must outlast it. 0 is for ever. */
  @ValidateIf((_, days) => days !== undefined && days !== 0)
  @AsNumber
  @Min(8, { message: '$property must be at least 8, or 0 for ever' })
  @IsInt()
  SESSION_RETENTION_DAYS?: number = undefined;

  @IsOptional()
  @AsNumber
  @Min(0)
  @IsInt()
  AUDIT_RETENTION_DAYS?: number = undefined;

  @AsWord
  @IsIn(AUTHORITY_MODES)
  AUTHORITY_MODE: AuthorityMode = 'trusted_agent';

  @IsSwitch
  SHARED_KEY_ENABLED = false;

  @AsList
  @IsAddressRanges
  TRUSTED_PROXIES: string[] = [];

  @AsNumber
  @Min(0)
  @IsInt()
  RATE_LIMIT_PER_MINUTE = 12_000;

  @IsSwitch
  OAUTH2_ENABLED = true;

  @AsList
  @IsAddressRanges
  OAUTH2_PRIVATE_ADDRESSES: string[] = [];

  @IsSwitch
  PASSWORDS_ENABLED = true;

  @ValidateIf((all: ServerSettings) => all.OIDC_ISSUER !== undefined || all.OIDC_CLIENT_ID !== undefined)
  @Matches(/^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])[:/])/, { message: '$property must start with https://' })
  @IsUrl(WEB_ADDRESS, { message: '$property must be an address such as https://accounts.example.com' })
  OIDC_ISSUER?: string = undefined;

  @ValidateIf((all: ServerSettings) => all.OIDC_ISSUER !== undefined)
  @IsDefined({ message: '$property must be set with FARHAND_OIDC_ISSUER' })
  OIDC_CLIENT_ID?: string = undefined;

  OIDC_CLIENT_SECRET?: string = undefined;

  OIDC_NAME = 'single sign-on';

  @AsList
  @IsFQDN({}, { each: true, message: '$property must list domains such as example.com' })
  OIDC_SIGN_UP_DOMAINS: string[] = [];

  @MaxLength(80)
  INSTANCE_NAME = 'Farhand';

  @IsSwitch
  MCP_APPS_ENABLED = true;

  @IsIn(PROFILES)
  MCP_HOST_PROFILE: Profile = 'direct';

  @AsNumber
  @Max(600)
  @Min(1)
  @IsInt()
  MCP_HOST_BUDGET_SECS = 30;

  @IsSwitch
  MCP_TEXT_JSON_COMPAT = false;

  @AsNumber
  @Max(30)
  @Min(1)
  @IsInt()
  HEARTBEAT_SECS = 10;

  @AsNumber
  @Max(3600)
  @Min(1)
  @IsInt()
  CLIENT_TIMEOUT_SECS = 60;

  @AsPath
  WORKFLOWS_DIR?: string = undefined;

  @IsIn(['refuse', 'warn'])
  WORKFLOW_ENFORCEMENT: 'refuse' | 'warn' = 'refuse';
}

/** `lookUp` gives a setting's text by its name without the prefix. */
export function readSettings(lookUp: (name: string) => string | undefined): ServerSettings {
  const given = Object.keys(new ServerSettings()).map((name) => [name, lookUp(name)] as const);
  const settings = plainToInstance(
    ServerSettings,
    Object.fromEntries(given.filter(([, value]) => value !== undefined)),
  );
  const problems = validateSync(settings, { stopAtFirstError: true }).flatMap(({ constraints = {} }) =>
    Object.values(constraints),
  );
  if (problems.length === 0) return settings;
  throw new DomainError(
    'invalid_arguments',
    `${problems.map((problem) => `FARHAND_${problem}`).join('; ')}.`,
    'Correct the setting and start again.',
  );
}
