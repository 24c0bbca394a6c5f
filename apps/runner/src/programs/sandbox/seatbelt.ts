import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../files/is-within.js';
import { look } from '../../files/stamp.js';
import type { NetworkPolicy } from './keeper/messages.js';
import { type Layout, type Mount, realOf } from './mounts.js';

/** Users and groups, logs, notices, file events, and the checking of certificates. The keychain is not among them. */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.system.notification_center',
  'com.apple.bsd.dirhelper',
  'com.apple.FSEvents',
  'com.apple.trustd.agent',
];

const BASE = [
  '(version 1)',
  '(deny default)',
  '(allow process-exec process-fork sysctl-read ipc-posix* ipc-sysv* pseudo-tty system-socket file-read*)',
  // Each command is a sandbox of its own, so none can end a server that an earlier one left running.
  '(allow signal process-info* (target same-sandbox))',
  `(allow mach-lookup ${SERVICES.map((name) => `(global-name "${name}")`).join(' ')})`,
  '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|ptmx|dtracehelper|fd/[0-9]+|ttys?[0-9]*)$"))',
];

type Ports = Pick<NetworkPolicy, 'loopback' | 'closedPorts'> & { proxyPort?: number };

/** The words that confine a program on macOS. Of two rules that match, the later wins, as of two mounts. */
export function seatbeltWords({ mounts, pins, absent }: Layout, ports?: Ports): string[] {
  const paths: string[] = [];
  // As a parameter, no path can be read as a part of the profile.
  const named = (filter: string, path: string): string => `(${filter} (param "P${paths.push(path)}"))`;
  const open = (path: string): string[] => {
    const place = named('subpath', path);
    return [`(allow file-read* file-write* network-bind network-outbound ${place})`];
  };
  const rulesFor = ({ kind, path }: Mount): string[] => {
    if (kind === 'writable') return open(path);
    if (kind === 'link') return [`(allow file-read* ${named('literal', path)})`];
    const place = named('subpath', path);
    const isReadable = kind === 'readable' || kind === 'protected';
    return [`(deny file-write* ${place})`, `(${isReadable ? 'allow' : 'deny'} file-read-data ${place})`];
  };
  const own = mounts.flatMap(({ kind, source }) => (kind === 'private' && source ? source : []));
  const rules = [
    ...BASE,
    ...mounts.flatMap(rulesFor),
    ...own.flatMap(open),
    ...mounts.flatMap(({ kind, source }) =>
      kind === 'readable' && source ? `(allow file-read* ${named('subpath', source)})` : [],
    ),
    // The sandbox's own folders are no mount points here, so only this keeps a link from taking their place.
    ...[...pins, ...own].map((path) => `(deny file-write-unlink ${named('literal', path)})`),
    ...absent.map((path) => `(deny file-write* ${named('literal', path)})`),
    ...(ports ? networkRules(ports) : []),
  ];
  const parameters = paths.flatMap((path, at) => ['-D', `P${at + 1}=${path}`]);
  return ['/usr/bin/sandbox-exec', '-p', rules.join('\n'), ...parameters, '--'];
}

function networkRules({ loopback, closedPorts, proxyPort }: Ports): string[] {
  const to = (port: number | string): string => `network-outbound (remote ip "localhost:${port}")`;
  return [
    ...(loopback ? ['(allow network-bind network-inbound (local ip "localhost:*"))', `(allow ${to('*')})`] : []),
    ...closedPorts.map((port) => `(deny ${to(port)})`),
    ...(proxyPort ? [`(allow ${to(proxyPort)})`] : []),
  ];
}

/** With no mounts, the sandbox's home is a folder elsewhere. Links in it lead to what a mount would have shown. */
export function furnishHome(mounts: readonly Mount[], home: string, own: string): void {
  for (const { kind, path, source = path } of mounts) {
    if (path === home || !isWithin(home, path) || !['readable', 'stand-in', 'link'].includes(kind)) continue;
    const place = join(own, relative(home, path));
    let folder = dirname(place);
    while (!look(folder, { follow: false })) folder = dirname(folder);
    // A command may have put a link on the way, which would lead the runner to write elsewhere.
    if (realOf(folder) !== folder || look(place, { follow: false })) continue;
    mkdirSync(dirname(place), { recursive: true });
    symlinkSync(kind === 'link' ? path : source, place);
  }
}
