import { type Access, DomainError, caseless, clip, joinAccess } from '@farhand/protocol';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { RunnerConfig } from '../config/runner-config.js';
import { fileError } from '../files/file-errors.js';
import { isWithin } from '../files/is-within.js';
import { followPath } from '../files/real-path.js';

const HOST = /^(?<name>[a-z\d_][\w-]*(?:\.[a-z\d_][\w-]*)*|\[[a-f\d:]+\])(?::(?<port>[1-9]\d{0,4}))?$/;
const MAX_PORT = 65_535;
const MAX_PATH_LENGTH = 1024;
/** It shows the runner's own environment and open files. */
const PROCESSES = '/proc';

type Own = Pick<RunnerConfig, 'privatePaths' | 'credentials'>;

/** What was asked for, in the one spelling that a person is shown and the runner stores. Rejects what nobody may grant. */
export async function grantable(asked: Access, root: string, own: Own): Promise<Access> {
  const paths = (given: string[] = []): Promise<string[]> =>
    Promise.all(given.map((path) => realPath(path, root, own)));
  return joinAccess({
    hosts: asked.hosts?.map(plainHost),
    read: await paths(asked.read),
    write: await paths(asked.write),
    env: asked.env?.map((name) => variable(name, own)),
    unconfined: asked.unconfined,
  });
}

function plainHost(given: string): string {
  const host = given.toLowerCase();
  const { name, port = '1' } = HOST.exec(host)?.groups ?? {};
  // An address has other spellings, such as 0x7f.1, in which a person would not know it.
  const isUsual = name && URL.canParse(`http://${name}`) && new URL(`http://${name}`).hostname === name;
  if (isUsual && Number(port) <= MAX_PORT) return host;
  throw new DomainError(
    'invalid_arguments',
    `${quoted(given)} is not a plain host.`,
    'Give a name or an address in ASCII, such as example.com or 10.0.0.5:5432, with no scheme, path or wildcard.',
  );
}

async function realPath(given: string, root: string, { privatePaths }: Own): Promise<string> {
  const refuse = (problem: string, next: string): DomainError =>
    new DomainError('invalid_path', `The path ${quoted(given)} ${problem}.`, next);
  const requireShowable = (path: string): void => {
    if (/[\p{Cc}\p{Cs}]/u.test(path) || path.length > MAX_PATH_LENGTH)
      throw refuse('leads to a name that is too long or has a control character', 'Name a folder above it.');
  };
  const absolute = resolve(
    root,
    given.replace(/^~(?=\/|$)/, () => homedir()),
  );
  requireShowable(absolute);
  const { real, exists } = await followPath(absolute).catch((error: unknown) => {
    throw fileError(error, given);
  });
  requireShowable(real);
  if (!exists && /^~[^/]|^\$|\*/.test(given))
    throw refuse('does not exist, and only "~/" is expanded', 'Name one file or folder in full.');

  for (const own of [...privatePaths, PROCESSES].map(caseless)) {
    const isInside = isWithin(own, caseless(real));
    if (!isInside && !isWithin(caseless(real), own)) continue;
    throw new DomainError(
      'sensitive_path',
      `${quoted(given)} ${isInside ? 'would show' : 'holds'} Farhand's own data, which is never granted.`,
      isInside ? 'Work without it.' : 'Name a narrower path.',
    );
  }
  return real;
}

function variable(name: string, { credentials }: Own): string {
  if (!/^[a-z_]\w*$/i.test(name))
    throw new DomainError('invalid_arguments', `${quoted(name)} is not a variable's name.`, 'Give the name alone.');
  const value = Object.hasOwn(process.env, name) ? (process.env[name] ?? '') : '';
  if (/^(?:FARHAND|WEBCODEX)_/i.test(name) || credentials.some((secret) => value.includes(secret)))
    throw new DomainError('permission_denied', `${name} is Farhand's own, and is never granted.`, 'Work without it.');
  return name;
}

function quoted(text: string): string {
  return JSON.stringify(clip(text, 200));
}
