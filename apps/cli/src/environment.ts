import { DomainError, errorMessage } from '@farhand/protocol';
import { readFileSync } from 'node:fs';
import { TextDecoder, parseEnv } from 'node:util';

type Variables = Record<string, string | undefined>;

/** These say how the machine reaches other hosts. The names of the first three may be in lower case. */
const NETWORK_VARIABLE = /^(?:(?:HTTPS?|NO)_PROXY|(?:https?|no)_proxy|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS)$/;

/** Farhand's settings in the environment and in `FARHAND_ENV_FILE`, which yields to it. */
export class Environment {
  readonly file = lookUp(process.env, 'ENV_FILE');
  private readonly fromFile = this.file ? readEnvFile(this.file) : {};

  /** The file's network variables become the process's, so that the programs which it starts have them too. */
  constructor() {
    const unset = networkVariables(this.fromFile).filter(([name]) => !inEitherCase(process.env, name));
    Object.assign(process.env, Object.fromEntries(unset));
  }

  /** The network variables that another process would not get from the file. */
  get networkBeyondFile(): [name: string, value: string][] {
    return networkVariables(process.env).filter(([name, value]) => inEitherCase(this.fromFile, name) !== value);
  }

  /** By its name without the prefix. */
  get(name: string): string | undefined {
    return lookUp(process.env, name) ?? lookUp(this.fromFile, name);
  }

  /** What is set under WebCodex's prefix, by the names without it. */
  get webcodexSettings(): Map<string, string> {
    const settings = new Map<string, string>();
    for (const [key, value = ''] of [this.fromFile, process.env].flatMap((variables) => Object.entries(variables))) {
      const name = /^WEBCODEX_(.+)/.exec(key)?.[1];
      if (name && value.trim()) settings.set(name, value.trim());
    }
    return settings;
  }

  get credentials(): string[] {
    return ['TOKEN', 'KEY', 'OIDC_CLIENT_SECRET', 'METRICS_TOKEN', 'DATABASE_URL', 'NATS_URL']
      .map((name) => this.get(name))
      .filter((value) => value !== undefined);
  }
}

function networkVariables(variables: Variables): [name: string, value: string][] {
  return Object.entries(variables).flatMap(([name, value]) =>
    value && NETWORK_VARIABLE.test(name) ? [[name, value]] : [],
  );
}

function inEitherCase(variables: Variables, name: string): string | undefined {
  return [variables[name.toLowerCase()], variables[name.toUpperCase()]].find(Boolean);
}

/** The first of these that is set, for names that other programs chose. */
export function variable(...names: string[]): string | undefined {
  return names.map((name) => process.env[name]?.trim()).find(Boolean);
}

/** An empty value counts as unset, which is what a compose file's `${NAME}` gives. */
function lookUp(variables: Variables, name: string): string | undefined {
  return [`FARHAND_${name}`, `WEBCODEX_${name}`].map((key) => variables[key]?.trim()).find(Boolean);
}

function readEnvFile(file: string): Variables {
  try {
    return parseEnv(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    throw new DomainError(
      'invalid_arguments',
      `Cannot read FARHAND_ENV_FILE (${errorMessage(error)}).`,
      'Check its path, and save it as UTF-8.',
    );
  }
}
