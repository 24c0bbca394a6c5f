import { parse as parseYaml } from 'yaml';
import { isLoopback } from '../../../secrets/secret-values.js';
import type { Setting } from '../../../secrets/settings-text.js';
import { destinationOf, hostEntry } from '../keeper/host-rules.js';
import type { Credential } from '../keeper/messages.js';
import { type ToolSettings, filledIn } from './tool-settings.js';
import type { Variables } from './user-folders.js';

/** None of these stores what a stranger sends it without an account, as a code host or a bucket would. */
export const WELL_KNOWN_REGISTRIES = [
  ...['registry.npmjs.org', 'registry.yarnpkg.com', 'repo.yarnpkg.com', 'jsr.io', 'npm.jsr.io', 'nodejs.org'],
  ...['pypi.org', 'files.pythonhosted.org', 'conda.anaconda.org', 'repo.anaconda.com'],
  ...['proxy.golang.org', 'sum.golang.org'],
  ...['crates.io', 'index.crates.io', 'static.crates.io'],
  ...['repo.maven.apache.org', 'repo1.maven.org', 'plugins.gradle.org', 'plugins-artifacts.gradle.org'],
  ...['rubygems.org', 'index.rubygems.org', 'api.nuget.org', 'repo.packagist.org', 'repo.hex.pm', 'pub.dev'],
];

const NAMES_A_REGISTRY =
  /registry|index|mirror|channel|find.links|download.host|_server$|^(?:url|goproxy|gosumdb|:sources)$/i;
/** npm ties a credential to an address that has no scheme. */
const NPM_CREDENTIAL = /^(\/\/.*?)\/?:(_authToken|_auth|_password)$/;

export interface Registries {
  /** As `Access.hosts`. */
  hosts: string[];
  credentials: Credential[];
}

/** The registries that the machine is configured with, and its credentials for them. */
export function registriesIn({ files, settings }: ToolSettings, env: Variables): Registries {
  const urls = settings.flatMap(({ name, value }) => (NAMES_A_REGISTRY.test(name) ? urlsIn(value) : []));
  const textOf = (name: string): string => files.find(({ path }) => path.endsWith(name))?.text ?? '';
  const credentials = [
    ...npmCredentials(settings),
    ...yarnCredentials(filledIn(textOf('/.yarnrc.yml'), env)),
    ...cargoCredentials(settings),
    ...urls.flatMap((url) => passwordFor(url, textOf('/.netrc'))),
  ].filter(({ prefix }) => isRemote(new URL(prefix)));
  const all = [...urls, ...credentials.map(({ prefix }) => new URL(prefix))].filter(isRemote).map(destinationOf);
  return { hosts: [...new Set(all.map(({ host, port }) => hostEntry(host, port)))], credentials };
}

export function npmCredentials(settings: Setting[]): Credential[] {
  const valueOf = (wanted: string): string => settings.find(({ name }) => name === wanted)?.value ?? '';
  return settings.flatMap(({ name, value }) => {
    const [, place, kind] = NPM_CREDENTIAL.exec(name) ?? [];
    if (place === undefined) return [];
    const isPlainHttp = settings.some((other) => `${other.value}/`.startsWith(`http:${place}/`));
    const login = (): string =>
      `${valueOf(name.replace(/_password$/, 'username'))}:${Buffer.from(value, 'base64').toString()}`;
    const authorization =
      kind === '_authToken' ? `Bearer ${value}` : kind === '_auth' ? `Basic ${value}` : basic(login());
    return credential(`${isPlainHttp ? 'http' : 'https'}:${place}`, authorization);
  });
}

interface YarnTable {
  npmRegistryServer?: string;
  npmAuthToken?: string;
  npmAuthIdent?: string;
  npmScopes?: Record<string, YarnTable | null>;
  npmRegistries?: Record<string, YarnTable | null>;
}

/** Yarn itself says what is wrong with a file that cannot be read. */
function yarnTable(text: string): YarnTable {
  try {
    return (parseYaml(text, { logLevel: 'error', schema: 'failsafe' }) ?? {}) as YarnTable;
  } catch {
    return {};
  }
}

function yarnCredentials(text: string): Credential[] {
  const top = yarnTable(text);
  const registries = Object.entries(top.npmRegistries ?? {}).map(([place, table]) => ({
    ...table,
    npmRegistryServer: place.replace(/^\/\//, 'https://'),
  }));
  return [top, ...Object.values(top.npmScopes ?? {}), ...registries].flatMap((table) => {
    const { npmRegistryServer: server = 'https://registry.yarnpkg.com', npmAuthToken, npmAuthIdent } = table ?? {};
    if (npmAuthToken) return credential(server, `Bearer ${npmAuthToken}`);
    return npmAuthIdent
      ? credential(server, npmAuthIdent.includes(':') ? basic(npmAuthIdent) : `Basic ${npmAuthIdent}`)
      : [];
  });
}

function cargoCredentials(settings: Setting[]): Credential[] {
  const keyOf = ({ name, section }: Setting): string =>
    (section ? `cargo.${section}.${name}` : name).replace(/\W/g, '_').toLowerCase();
  return settings.flatMap((setting) => {
    const registry = /^(cargo_registries_.+)_index$/.exec(keyOf(setting))?.[1];
    const token = registry && settings.find((other) => keyOf(other) === `${registry}_token`)?.value;
    const [url] = urlsIn(setting.value);
    return token && url ? credential(baseOf(url), token) : [];
  });
}

/** From the address itself or, as pip, uv and Go look for it, from `.netrc`. */
function passwordFor(url: URL, netrc: string): Credential[] {
  const decoded = (text: string): string =>
    new URLSearchParams(`_=${text.replace(/[+&]/g, encodeURIComponent)}`).get('_') ?? '';
  if (url.username || url.password)
    return credential(baseOf(url), basic(`${decoded(url.username)}:${decoded(url.password)}`));
  const entry = netrc.split(/\bmachine\s+/).find((text) => text.split(/\s/, 1)[0] === url.hostname) ?? '';
  const [login, password] = [/\blogin\s+(\S+)/, /\bpassword\s+(\S+)/].map((field) => field.exec(entry)?.[1]);
  return password ? credential(baseOf(url), basic(`${login ?? ''}:${password}`)) : [];
}

/** A registry keeps its files beside its index. */
function baseOf({ origin, pathname }: URL): string {
  return origin + pathname.replace(/\/(?:\+?simple|index)\/?$/, '');
}

function credential(place: string, authorization: string): Credential[] {
  const url = URL.parse(place);
  const isUsable =
    url && /^https?:$/.test(url.protocol) && /^[ -~]+$/.test(authorization) && !authorization.includes('${');
  return isUsable ? [{ prefix: url.origin + url.pathname.replace(/\/?$/, '/'), authorization }] : [];
}

function urlsIn(text: string): URL[] {
  return (text.match(/https?:\/\/[^\s"',|\]]+/g) ?? []).flatMap((url) => URL.parse(url) ?? []);
}

function isRemote({ hostname }: URL): boolean {
  return !isLoopback(hostname);
}

function basic(login: string): string {
  return `Basic ${Buffer.from(login).toString('base64')}`;
}
