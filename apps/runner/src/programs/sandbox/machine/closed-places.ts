import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { look } from '../../../files/stamp.js';
import { type Mount, mountsAt } from '../mounts.js';
import { entriesIn } from './toolchains.js';
import { under } from './user-folders.js';

const PERSONAL = ['/home', '/root', '/Users', '/var/home', '/media', '/var/mail', '/var/spool/mail'];
/** Sockets and a container's secrets live here. */
const RUNTIME = ['/run', '/var/run'];
/** These stay shut even if the owner opens the folder around them. */
const HOME_CREDENTIALS = `.ssh .gnupg .aws .azure .kube .docker .git-credentials .pypirc .config/gcloud .config/gh
  .config/farhand .config/git/credentials .local/share/keyrings Library/Keychains`;
const DATABASE_SOCKET = /\/(?:\.s\.PGSQL\.\d+|mysqld?\.sock)$/;
/** It only says who the users are. */
const DIRECTORY_SOCKET = /^\/var\/lib\/sss\/pipes\/nss$/;
const OTHERS_MAY_READ = 0o004;

let rootOnly: string[] | undefined;

/** People's folders, and what else of the machine is none of a project's business. */
export function closedPlaces(home: string): Mount[] {
  const windowsHomes = entriesIn('/mnt').flatMap(({ name }) => (name.length === 1 ? `/mnt/${name}/Users` : []));
  rootOnly ??= process.getuid?.() === 0 ? [...notPublic('/etc', 4), ...notPublic('/var', 2)] : [];
  return [
    ...[...PERSONAL, ...windowsHomes, ...RUNTIME, ...rootOnly].flatMap((path) => mountsAt(path, 'hidden')),
    ...under(home, HOME_CREDENTIALS).flatMap((path) => mountsAt(path, 'secret')),
  ];
}

/** Root reads what is closed to everybody else, as the owner of it. */
function notPublic(folder: string, depth: number): string[] {
  return entriesIn(folder).flatMap((entry) => {
    const path = join(folder, entry.name);
    const stats = look(path, { follow: false });
    if (!stats || path === '/var/tmp') return [];
    if (!(stats.mode & OTHERS_MAY_READ)) return stats.uid === 0 || stats.gid === 0 ? path : [];
    return stats.isDirectory() && depth > 1 ? notPublic(path, depth - 1) : [];
  });
}

/** A read-only mount does not stop a connection, so the machine's sockets are covered. A database's counts as loopback. */
export function socketMounts(sharesLoopback: boolean): Mount[] {
  if (process.platform !== 'linux') return [];
  const table = readFileSync('/proc/net/unix', 'utf8');
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map(([, path = '']) => path));
  return [...paths].flatMap((path) => {
    if (DIRECTORY_SOCKET.test(path) || !look(path)?.isSocket()) return [];
    return mountsAt(path, sharesLoopback && DATABASE_SOCKET.test(path) ? 'readable' : 'secret');
  });
}
