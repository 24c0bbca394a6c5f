import { MIN_SECRET_LENGTH, isSecretName } from '../secrets/secret-values.js';

/** Nobody is at a keyboard, so whatever would wait for one either passes its text through or fails at once. */
const UNATTENDED = {
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'false',
  GIT_SEQUENCE_EDITOR: 'false',
  GIT_MERGE_AUTOEDIT: 'no',
  GIT_TERMINAL_PROMPT: '0',
  GIT_ASKPASS: '',
  SSH_ASKPASS_REQUIRE: 'never',
  GCM_INTERACTIVE: 'never',
  // Or a Python program that times out takes its last lines with it.
  PYTHONUNBUFFERED: '1',
};

const NOT_INHERITED = /^(?:FARHAND_|WEBCODEX_|(?:FORCE_COLOR|CLICOLOR_FORCE|GPG_TTY)$)/;

type Environment = Record<string, string>;

/** The runner's own environment, PATH included, with additions and without any of Farhand's credentials. */
export function commandEnvironment(
  inherited: NodeJS.ProcessEnv,
  additions: Environment,
  credentials: readonly string[],
): Environment {
  const kept = Object.entries(inherited).filter(
    (entry): entry is [string, string] => entry[1] !== undefined && !NOT_INHERITED.test(entry[0]),
  );
  const leaks = (value: string): boolean =>
    credentials.some((secret) => (secret.length < MIN_SECRET_LENGTH ? value === secret : value.includes(secret)));
  const all = { ...Object.fromEntries(kept), ...UNATTENDED, ...additions };
  return Object.fromEntries(Object.entries(all).filter(([, value]) => !leaks(value)));
}

/** What to mask in a command's output. */
export function secretValues(environment: Environment, credentials: readonly string[]): string[] {
  const found = Object.entries(environment).flatMap(([name, value]) => {
    const urlPassword = /:\/\/[^\s:/@]*:([^\s/@]+)@/.exec(value)?.[1] ?? '';
    return [isSecretName(name) ? value.trim() : '', urlPassword];
  });
  return [...new Set([...credentials, ...found.filter(({ length }) => length >= MIN_SECRET_LENGTH)])].filter(Boolean);
}
