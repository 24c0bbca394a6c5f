import { fromHome } from '@farhand/protocol';
import { applyDecorators } from '@nestjs/common';
import { Transform, Type } from 'class-transformer';
import { IsBoolean, Matches, ValidateBy } from 'class-validator';
import { isIP } from 'node:net';
import 'reflect-metadata';

const SWITCHES = new Map<string, boolean>([
  ...['true', '1', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', '0', 'no', 'off'].map((word) => [word, false] as const),
]);
export const IsSwitch = applyDecorators(
  Transform(({ value }: { value: string }) => SWITCHES.get(value.toLowerCase()) ?? value),
  IsBoolean({ message: '$property must be true or false' }),
);
export const AsList = Transform(({ value }: { value: string }) =>
  value
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean),
);
export const AsWord = Transform(({ value }: { value: string }) => value.toLowerCase());

export const AsPath = Transform(({ value }: { value: string }) => fromHome(value));
export const AsNumber = Type(() => Number);
export const IsAddressRanges = ValidateBy(
  { name: 'isAddressRanges', validator: { validate: (range: string) => isAddressRange(...range.split('/')) } },
  { each: true, message: '$property must list addresses or ranges such as 127.0.0.1 or 10.0.0.0/8' },
);

/** The message never repeats the value, which holds a password. */
export const IsAddressOf = (schemes: string[], example: string, { isList = false } = {}): PropertyDecorator => {
  // The address of a PostgreSQL socket has a user and no host, which is no URL.
  const schemeOf = (url: string): string =>
    URL.parse(url.trim().replace(/^(postgres.*@)\//, '$1socket/'))?.protocol.slice(0, -1) ?? '';
  const isOne = (url: string): boolean => schemes.includes(schemeOf(url)) && !url.includes('#') && isDecodable(url);
  const validate = (text: string): boolean => (isList ? text.split(',') : [text]).every(isOne);
  return ValidateBy(
    { name: 'isAddressOf', validator: { validate } },
    { message: `$property must be an address such as ${example}, with its password percent-encoded` },
  );
};

/** It travels in an Authorization header. */
export const IsBearerToken = Matches(/^[!-~]*$/, { message: '$property must be ASCII, with no space' });

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}

function isAddressRange(address = '', bits = '1', ...rest: string[]): boolean {
  const most = { 0: 0, 4: 32, 6: 128 }[isIP(address)] ?? 0;
  return rest.length === 0 && /^[1-9]\d*$/.test(bits) && Number(bits) <= most;
}

export const WEB_ADDRESS = {
  protocols: ['http', 'https'],
  require_protocol: true,
  require_tld: false,
  allow_underscores: true,
  allow_query_components: false,
  allow_fragments: false,
  disallow_auth: true,
};
