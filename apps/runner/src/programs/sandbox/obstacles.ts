import { type Access, type Obstacle, clip, joinAccess } from '@farhand/protocol';
import { homedir } from 'node:os';
import { basename, dirname, relative, resolve } from 'node:path';
import { isWithin } from '../../files/is-within.js';
import { look } from '../../files/stamp.js';
import { type Layout, isShown, kindAt, realOf } from './mounts.js';

const MAX_NAMED = 3;
const MAX_LINES = 60;

const MISSING =
  /No such file|ENOENT|not found|can(?:no|')t (?:find|open|access|cd)|does(?: not|n't) exist|could not (?:find|be found)/i;
const READ_ONLY = /Read-only file system|EROFS|Operation not permitted|EPERM/i;
const BUSY = /resource busy|EBUSY/i;
const DENIED = /Permission denied|EACCES/i;
const UNREACHABLE = /ENETUNREACH|Network is unreachable|Failed to connect/i;
const REJECTED =
  /\b40[13]\b|\bE40[13]\b|unauthori[sz]ed|authentication (?:failed|error)|invalid.{0,20}(?:key|token|credential)|standinx/i;
/** Only the user's own account can do these. */
const NEEDS_THE_USER: [RegExp, string][] = [
  [/^sudo: /m, 'sudo does not work in the sandbox.'],
  [/connect to the [dD]ocker (?:daemon|API)/, 'Docker is out of reach in the sandbox.'],
  [
    /^ssh: Could not resolve|Permission denied \(publickey|could not read Username for/m,
    "The sandbox has none of the user's Git or SSH credentials.",
  ],
];

/** How a confined command ended, and what it was kept from. */
export interface Trace {
  failed: boolean;
  /** The ends of its output. */
  output: string;
  cwd: string;
  root: string;
  layout: Layout;
  /** Newest first. */
  refusedHosts: string[];
  withheldVariables: string[];
  /** The secret files that have stand-ins. */
  standIns: string[];
  /** Git settings that it changed, and that were not carried over. */
  sandboxOnly: string[];
  /** No grant opens these. */
  privatePaths: readonly string[];
}

/** What the sandbox had to do with a result. A pipeline can hide a failure, so the output of a success counts too. */
export function obstacleIn(trace: Trace): Obstacle | undefined {
  const found = [...hostsIn(trace), ...pathsIn(trace), ...credentialsIn(trace)];
  const userOnly = NEEDS_THE_USER.find(([pattern]) => pattern.test(trace.output));
  const obstacles: Obstacle[] = userOnly ? [{ note: userOnly[1], ask: { unconfined: true } }] : found;
  // Who commits inside the sandbox is no business of the user's own Git.
  const settings = trace.sandboxOnly.filter((key) => !key.startsWith('user.'));
  if (settings.length > 0) obstacles.push({ note: `Git's ${listed(settings)} changed only inside the sandbox.` });
  if (obstacles.length === 0) return undefined;
  const ask = joinAccess(...obstacles.map((obstacle) => obstacle.ask ?? {}));
  const note = clip([...new Set(obstacles.map(({ note }) => note))].join(' '), 800);
  return { note, ask: Object.keys(ask).length > 0 ? ask : undefined };
}

function hostsIn({ failed, output, refusedHosts }: Trace): Obstacle[] {
  const addresses = linesWith(output, UNREACHABLE).flatMap((line) => {
    const [, address, port] = /\b((?!127\.)\d+(?:\.\d+){3})(?::| port |['"], port=?)(\d+)/.exec(line) ?? [];
    return address ? [/^(?:80|443)$/.test(port ?? '') ? address : `${address}:${port ?? ''}`] : [];
  });
  const mentioned = refusedHosts.filter((host) => output.includes(host.replace(/:\d+$/, '')));
  // Tools report to their makers unasked, and a name with no dot is as a rule the machine's own.
  const likely =
    mentioned.length > 0 || !failed ? mentioned : refusedHosts.filter((host) => /\.(?!arpa$)[^.]+$/.test(host));
  const hosts = [...new Set([...likely.map((host) => withPort(host, output)), ...addresses])].slice(0, MAX_NAMED);
  return hosts.length > 0 ? [{ note: `The sandbox refused ${listed(hosts)}.`, ask: { hosts } }] : [];
}

/** A lookup does not say which port is wanted, but the complaint often does. */
function withPort(host: string, output: string): string {
  const after = output.split(`${host}:`, 2)[1] ?? '';
  const port = /^\d{2,5}\b/.exec(after)?.[0];
  return port && !/^(?:80|443)$/.test(port) ? `${host}:${port}` : host;
}

function pathsIn(trace: Trace): Obstacle[] {
  const lines = linesWith(
    trace.output,
    new RegExp([MISSING, READ_ONLY, BUSY, DENIED].map(({ source }) => source).join('|'), 'i'),
  );
  const obstacles = new Map<string, Obstacle>();
  for (const line of lines) {
    const quoted = [...line.matchAll(/['"‘`]([^'"’`]+)['"’`]/g)].map(([, text = '']) => text);
    const words = [...quoted, ...line.split(': '), ...line.split(/[\s'"‘’`:,()]+/)].filter((word) => word.trim());
    const found = words.map((word) => obstacleAt(resolve(trace.cwd, word.replace(/^~(?=\/)/, homedir())), line, trace));
    const obstacle = found.find(Boolean);
    if (obstacle) obstacles.set(obstacle.note, obstacle);
  }
  return [...obstacles.values()].slice(0, MAX_NAMED);
}

function obstacleAt(given: string, line: string, { layout, root, privatePaths }: Trace): Obstacle | undefined {
  let existing = given;
  while (!look(existing)) existing = dirname(existing);
  const path = realOf(existing) ?? existing;
  const exists = existing === given;
  const kind = kindAt(layout.mounts, path);
  const name = (some: string): string => (isWithin(root, some) && relative(root, some)) || some;
  const mayAsk = !privatePaths.some((own) => isWithin(own, path) || isWithin(path, own));
  const obstacle = (note: string, ask: Access): Obstacle => ({ note, ask: mayAsk ? ask : undefined });
  const isChange = READ_ONLY.test(line) || BUSY.test(line);

  if (kind === 'stand-in' || kind === 'secret') {
    const what =
      basename(path) === 'config' ? 'a copy' : kind === 'secret' ? 'withheld' : 'a stand-in with its secrets replaced';
    if (isChange) return obstacle(`${name(path)} is ${what}, and cannot be changed or deleted.`, { write: [path] });
    return kind === 'secret' && (exists || DENIED.test(line))
      ? obstacle(`${name(path)} is withheld.`, { read: [path] })
      : undefined;
  }
  if (BUSY.test(line) && exists && (layout.pins.includes(path) || layout.mounts.some((mount) => mount.path === path)))
    return obstacle(`${name(path)} holds secrets or Git's settings, and cannot be moved or deleted.`, {
      unconfined: true,
    });
  if (
    /Read-only file system|EROFS/i.test(line) &&
    kind !== 'writable' &&
    kind !== 'private' &&
    kind !== 'cache' &&
    path !== '/'
  )
    return obstacle(`${name(path)} is read-only in the sandbox.`, { write: [path] });
  if (MISSING.test(line) && exists && !isShown(kind) && !layout.mounts.some((mount) => isWithin(path, mount.path)))
    return obstacle(`${path} is outside the sandbox.`, { read: [path] });
  return undefined;
}

function credentialsIn({ failed, output, withheldVariables, standIns, root }: Trace): Obstacle[] {
  if (!failed) return [];
  const words = new Set(output.split(/\W+/));
  const env = withheldVariables.filter((name) => words.has(name)).slice(0, MAX_NAMED);
  if (env.length > 0) return [{ note: `The sandbox withholds ${listed(env)}.`, ask: { env } }];
  const read = standIns
    .filter((path) => isWithin(root, path) && /\.env|\.dev\.vars/.test(basename(path)))
    .slice(0, MAX_NAMED);
  if (read.length === 0 || !REJECTED.test(output)) return [];
  return [
    {
      note: `If a credential was rejected: those in ${listed(read.map((path) => relative(root, path)))} are stand-ins.`,
      ask: { read },
    },
  ];
}

function linesWith(output: string, pattern: RegExp): string[] {
  const lines = output.split('\n').filter((line) => line.length < 1000 && pattern.test(line));
  return [...new Set(lines)].slice(-MAX_LINES);
}

function listed(names: string[]): string {
  const more = names.length - MAX_NAMED;
  return names.slice(0, MAX_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
