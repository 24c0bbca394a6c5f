import { MIN_KEY_LENGTH } from '@farhand/identity';
import { DomainError } from '@farhand/protocol';
import { PROFILES, type Profile } from '@farhand/tooling';
import { Transform, Type, plainToInstance } from 'class-transformer';
import { IsBoolean, IsIn, IsInt, IsOptional, IsUrl, Matches, Max, Min, MinLength, validateSync } from 'class-validator';
import 'reflect-metadata';

const SWITCHES = new Map<string, boolean>([
  ...['true', '1', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', '0', 'no', 'off'].map((word) => [word, false] as const),
]);
const AsSwitch = Transform(({ value }: { value: string }) => SWITCHES.get(value.toLowerCase()) ?? value);
const AsList = Transform(({ value }: { value: string }) =>
  value
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean),
);
const AsNumber = Type(() => Number);
const WEB_ADDRESS = {
  protocols: ['http', 'https'],
  require_protocol: true,
  require_tld: false,
  allow_underscores: true,
  allow_query_components: false,
  allow_fragments: false,
  disallow_auth: true,
};

/** Each field is the environment variable `FARHAND_<field>`. docs/server.md explains them. */
export class ServerSettings {
  @Matches(/^(\[[\da-f:.]+\]|[\w.-]+):\d{1,5}$/i, { message: '$property must be host:port, such as 0.0.0.0:8080' })
  ADDR = '127.0.0.1:8080';

  DATA?: string = undefined;

  @IsOptional()
  @IsUrl(WEB_ADDRESS, { message: '$property must be an address such as https://farhand.example.com' })
  PUBLIC_URL?: string = undefined;

  @AsList
  ALLOWED_HOSTS: string[] = [];

  @AsList
  @IsUrl(WEB_ADDRESS, { each: true, message: '$property must list origins such as https://app.example.com' })
  ALLOWED_ORIGINS: string[] = [];

  @IsOptional()
  @MinLength(MIN_KEY_LENGTH)
  TOKEN?: string = undefined;

  @AsSwitch
  @IsBoolean({ message: '$property must be true or false' })
  SHARED_KEY_ENABLED = false;

  @IsIn(PROFILES)
  MCP_HOST_PROFILE: Profile = 'direct';

  @AsNumber
  @Max(600)
  @Min(1)
  @IsInt()
  MCP_HOST_BUDGET_SECS = 30;

  @AsSwitch
  @IsBoolean({ message: '$property must be true or false' })
  MCP_TEXT_JSON_COMPAT = false;

  @AsNumber
  @Max(30)
  @Min(1)
  @IsInt()
  HEARTBEAT_SECS = 10;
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
