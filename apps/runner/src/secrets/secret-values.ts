/** Shorter values turn up in ordinary output, which masking them would spoil. */
export const MIN_SECRET_LENGTH = 8;

const SECRET_NAME =
  /(?:^|_)(?:TOKEN|SECRETS?|PASS|PAT|KEY|CREDENTIALS?|BEARER|SALT|PEPPER)(?:_|$)|_(?:PWD?|AUTH)$|PASS(?:WORD|WD|PHRASE)|APIKEY|AUTHTOKEN/;
/** These name, locate or tune a secret, or only sound like one. */
const NOT_SECRET_NAME =
  /_(?:FILE|PATH|DIR|URL|URI|NAME|ID|TTL|LENGTH|ROUNDS|ALGORITHM|PREFIX|ENABLED|EXPIR\w*)$|PUBLIC|^GIT_CONFIG_KEY_|ALWAYS_AUTH$/;

const URLS = /\b[a-z][\w+.:-]{0,40}:\/\/[^\s"'<>,|]+/gi;
const URL_PARTS = /^([^/]+\/\/)(?:([^/]*)@|([^/@:]*:[^@]*)@)?([^/?#;]*)(.*)$/;
const PARAMETERS = /([\w.-]{1,60})=([^\s;&"']+)/g;
const AUTHORIZATION = /\b(Bearer|Basic) ([\w.~+/=-]{8,})/gi;

/** Whether a variable or setting is named like a secret, in any of the usual spellings. */
export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/\W/g, '_')
    .toUpperCase();
  return SECRET_NAME.test(words) && !NOT_SECRET_NAME.test(words);
}

/** Takes a name or address, with or without a port. */
export function isLoopback(host: string): boolean {
  return /^(?:(?:(?:[\w-]+\.)*localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])(?::\d+)?|::1)$/i.test(host);
}

/** Whether text is made of words and numbers as people write them. Anything else may have been drawn at random. */
export function isPlain(text: string): boolean {
  if (/[^\p{L}\p{N}\s_./:,;@+=*~|?&${}[\]<>()"'\\-]/u.test(text)) return false;
  if (/[\da-f]{8}(?:-[\da-f]{4}){3}/i.test(text)) return false;
  const isWord =
    /^(?:.{1,6}|\d{1,12}|(?:\p{Lu}{0,20}|\p{Ll}{0,20}(?:\p{Lu}{1,5}\p{Ll}{2,20}){0,5}\p{Lu}{0,5})\d{0,4})$/u;
  return (text.match(/[\p{L}\p{N}]+/gu) ?? []).every((word) => isWord.test(word));
}

/** A value of the same length and alphabet, since programs check those before they start. */
function placeholderFor(secret: string): string {
  if (/^[\da-f-]{16,}$/i.test(secret)) return secret.replace(/[^-]/g, '0');
  const [, prefix = '', body = '', padding = ''] = /^(base64:)?([^]*?)(={0,2})$/.exec(secret) ?? [];
  return prefix + 'standin'.padEnd(body.length, 'x') + padding;
}

/** Replaces the secrets in settings, and remembers them so that they can be masked. */
export class Withholder {
  /** Credentials that only open a service on loopback, and so stay. */
  readonly local = new Set<string>();
  /** These open something elsewhere too. */
  readonly remote = new Set<string>();
  private readonly withheld = new Set<string>();

  /** What to mask. A local password that is an ordinary word is not worth spoiling output for. */
  get secrets(): string[] {
    const all = [...this.withheld, ...[...this.local].filter((value) => !isPlain(value))];
    return all.filter(({ length }) => length >= MIN_SECRET_LENGTH);
  }

  replace(secret: string): string {
    if (secret === '' || this.local.has(secret) || /^\$\{?\w+\}?$/.test(secret)) return secret;
    this.withheld.add(secret);
    return placeholderFor(secret);
  }

  /** A setting from a secret file. Only what is evidently harmless stays. */
  setting(name: string, value: string): string {
    if (/^(?:true|false|yes|no|on|off|null|none)$/i.test(value)) return value;
    if (isSecretName(name)) return this.replace(value);
    const shown = this.credentialsIn(value, { name, guess: true });
    const rest = value.replace(URLS, '').replace(PARAMETERS, (all, key: string) => (isSecretName(key) ? '' : all));
    return isPlain(rest) ? shown : this.replace(value);
  }

  /** Passwords in addresses, connection strings and headers. With `guess`, also an address's random-looking parts. */
  credentialsIn(text: string, { name = '', guess = false } = {}): string {
    // A proxy leads off the machine wherever it listens, and its password is as a rule the user's own.
    const proxyPassword = /proxy$/i.test(name) ? /:([^:/]+)@[^@]*$/.exec(text)?.[1] : undefined;
    if (proxyPassword) this.remote.add(proxyPassword);
    if (/(?:^|[\s;])(?:host|server|data source)=(?:localhost|127\.0\.0\.1)(?![\w.-])/i.test(text)) return text;
    const urls = text.match(URLS) ?? [];
    return text
      .split(URLS)
      .map((between, at) => this.parameters(between) + this.url(urls[at] ?? '', guess))
      .join('');
  }

  private url(url: string, guess: boolean): string {
    const [, scheme = '', plainUser, oddUser, host = '', rest = ''] = URL_PARTS.exec(url) ?? [];
    // A password may hold a slash, but a port and a path with an @ in it are not one.
    if (oddUser !== undefined && /^[^:]*:\d+\//.test(oddUser)) return url;
    const userInfo = plainUser ?? oddUser;
    const [, user = '', password] = /^([^:]*)(?::(.*))?$/.exec(userInfo ?? '') ?? [];
    if (isLoopback(host) && !this.remote.has(password ?? '')) {
      if (password) this.local.add(password);
      return url;
    }
    const unlessPlain = (part: string): string => (isPlain(part) ? part : this.replace(part));
    const login = unlessPlain(user) + (password === undefined ? '' : `:${this.replace(password)}`);
    const tail = guess ? rest.replace(/[^/?#&;=]+/g, unlessPlain) : rest;
    return scheme + (userInfo === undefined ? '' : `${login}@`) + host + this.parameters(tail, rest);
  }

  /** A value that `text` no longer shares with `original` has been replaced already. */
  private parameters(text: string, original = text): string {
    return text
      .replace(PARAMETERS, (all, name: string, value: string) =>
        isSecretName(name) && original.includes(all) ? `${name}=${this.replace(value)}` : all,
      )
      .replace(AUTHORIZATION, (_, scheme: string, value: string) => `${scheme} ${this.replace(value)}`);
  }
}
