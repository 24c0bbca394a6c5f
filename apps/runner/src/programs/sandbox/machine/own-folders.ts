import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { isWithin } from '../../../files/is-within.js';
import { INSIDE, type Mount, mountsAt, realOf } from '../mounts.js';
import { nameFor } from '../stand-in-store.js';
import { type UserFolders, type Variables, under } from './user-folders.js';

const IN_HOME =
  '.npm/_cacache .yarn/berry/cache .bun/install/cache .m2/repository .m2/wrapper .nuget/packages .pub-cache';
/** These hold what was downloaded. A cache of what was built would show other projects' code. */
const IN_CACHE =
  'pip uv pypoetry yarn pnpm node/corepack node-gyp deno composer ms-playwright puppeteer Cypress pre-commit';
/** A tool writes the folder that one of these names. */
const WRITTEN_VARIABLE = /^(?:XDG_STATE_HOME|GOCACHE|CARGO_TARGET_DIR|CCACHE_DIR|SCCACHE_DIR|PNPM_HOME)$/;

/** Where the sandbox's home is. A user with no home folder of their own gets one. */
export function homeInside({ home }: UserFolders): string {
  return (realOf(home) ?? '/') === '/' ? join(INSIDE, 'home') : home;
}

/** The folders that a sandbox has for itself, under `dir`: a home, temporary folders and package caches. */
export function ownFolders(dir: string, folders: UserFolders, env: Variables, configuredCaches: string[]): Mount[] {
  const { home, config, cache, data, cargo, go, gradle } = folders;
  const own = (name: string): string => {
    mkdirSync(join(dir, name), { recursive: true, mode: 0o700 });
    return join(dir, name);
  };
  const mounts: Mount[] = [
    ...mountsAt('/tmp', 'private', own('tmp')),
    ...mountsAt('/var/tmp', 'private', own('var-tmp')),
    ...(homeInside(folders) === home
      ? mountsAt(home, 'private', own('home'))
      : [{ kind: 'private' as const, path: homeInside(folders), source: own('home') }]),
  ];
  const named = Object.entries(env).flatMap(([name, value = '']) => (WRITTEN_VARIABLE.test(name) ? value : []));
  for (const path of [config, cache, data, cargo, go, gradle, ...named].filter((path) => isAbsolute(path))) {
    const real = realOf(path);
    if (real && !mounts.some((mount) => mount.kind === 'private' && isWithin(mount.path, real)))
      mounts.push(...mountsAt(path, 'private', own(`folders/${nameFor(real)}`)));
  }
  return [
    ...mounts,
    ...cachesOf(folders, configuredCaches).flatMap((path) =>
      mountsAt(path, 'cache', join(dir, 'caches', nameFor(path))),
    ),
  ];
}

export function cachesOf({ home, cache, data, cargo, go, gradle }: UserFolders, configured: string[]): string[] {
  return [
    ...under(home, IN_HOME),
    ...under(cache, IN_CACHE),
    ...under(cargo, 'registry git'),
    ...under(gradle, 'caches/modules-2 wrapper'),
    join(data, 'pnpm/store'),
    join(go, 'pkg'),
    ...configured.filter((path) => ![home, cache, '/tmp'].some((wide) => isWithin(path, wide))),
  ];
}
