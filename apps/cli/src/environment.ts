import { DomainError, errorMessage } from '@farhand/protocol';
import { readFileSync } from 'node:fs';
import { TextDecoder, parseEnv } from 'node:util';

type Variables = Record<string, string | undefined>;

/** Farhand's settings in the environment and in `FARHAND_ENV_FILE`, which yields to it. */
export class Environment {
  readonly file = lookUp(process.env, 'ENV_FILE');
  private readonly fromFile = this.file ? readEnvFile(this.file) : {};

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
