import { installed } from '@farhand/protocol';
import { basename, join } from 'node:path';
import { FileMemo } from '../../../files/stamp.js';
import { SecretsPolicy } from '../../../projects/secrets-policy.js';
import { isLoopback } from '../../../secrets/secret-values.js';
import { settingsStandIn } from '../../../secrets/stand-in.js';
import { GATEWAY_ADDRESS } from '../keeper/messages.js';
import { type Mount, arranged, isShown, kindAt, mountsAt } from '../mounts.js';
import type { StandInStore } from '../stand-in-store.js';
import { smallText } from '../../../secrets/known-secrets.js';
import { closedPlaces } from './closed-places.js';
import { cachesOf, homeInside, ownFolders } from './own-folders.js';
import { type Proxies, proxiesIn } from './proxies.js';
import { type Registries, registriesIn } from './registries.js';
import { type SettingsFile, pathsNamed, readToolSettings, variablesIn } from './tool-settings.js';
import { entriesIn, toolchainMounts } from './toolchains.js';
import { type Variables, userFolders } from './user-folders.js';

const NAMES_A_CACHE = /(?:^|_)(?:cache|cache.?dir|cache.?folder|store.?dir)$|^GOMODCACHE$/i;
const NAMES_AUTHORITIES = /(?:^|_)(?:ca.?file|cert|cainfo|ssl.verify|ca.bundle|ca.certs|cert.file)$|CaFilePath$/i;
/** No hard link crosses from a cache's mount to the project's, of which uv would warn at each install. */
const NO_HARD_LINKS = { UV_LINK_MODE: 'copy' };
/** The sandbox has one user, so root cannot give files the owners that an archive names. */
const AS_ROOT = { TAR_OPTIONS: '--no-same-owner' };

/** What the owner has chosen for a program. Nothing in it comes from a model. */
export interface Choices {
  /** A shell profile's variables, or a server's own. */
  env: Record<string, string>;
  /** Programs and files that it needs. */
  named: string[];
  /** The folders that commands can write. */
  untrusted: string[];
}

/** The part of a sandbox that does not depend on what is in the project. */
export interface MachinePlan extends Registries, Proxies {
  mounts: Mount[];
  /** Variables to set. */
  env: Record<string, string>;
  /** Variables that the settings refer to. */
  referenced: string[];
  secrets: string[];
  /** Files of certificate authorities that the settings name. */
  authorities: string[];
  hasCaFile: boolean;
}

/** Works out how one sandbox sees the machine, again only when a file that matters has changed. */
export class MachinePlanner {
  private readonly memo = new FileMemo<MachinePlan>();

  constructor(
    private readonly dir: string,
    private readonly store: StandInStore,
  ) {}

  plan(choices: Choices): Promise<MachinePlan> {
    return this.memo.get(JSON.stringify(choices), async (reads) => {
      const env: Variables = { ...process.env, ...choices.env };
      const folders = userFolders(env);
      const tools = await readToolSettings(folders, env, reads);
      const caches = pathsNamed(tools.settings, NAMES_A_CACHE);
      const authorities = pathsNamed(tools.settings, NAMES_AUTHORITIES);
      const closed = closedPlaces(folders.home);
      for (const path of cachesOf(folders, caches)) reads(path);
      for (const { path, kind } of closed) if (kind === 'secret') reads(path);
      reads(folders.home);

      const places = [...closed, ...ownFolders(this.dir, folders, env, caches)];
      // Checks run a program of Farhand's own.
      const ours = [process.execPath, ...['dist', 'node_modules', 'package.json'].map(installed)];
      const named = [...ours, ...authorities, ...choices.named];
      const toolchains = toolchainMounts({ folders, env, named, untrusted: choices.untrusted, reads });
      const standIns = tools.files.map((file) => this.standInFor(file));
      return {
        ...registriesIn(tools, env),
        ...proxiesIn(tools, env),
        mounts: [
          ...places,
          ...toolchains,
          ...secretsAtTopOf(toolchains, arranged(places)),
          ...standIns.flatMap(({ mounts }) => mounts),
          ...(await this.nameFiles(reads)),
        ],
        env: { HOME: homeInside(folders), TMPDIR: '/tmp', ...NO_HARD_LINKS, ...(process.getuid?.() === 0 && AS_ROOT) },
        referenced: tools.files.flatMap(({ text }) => variablesIn(text)),
        secrets: standIns.flatMap(({ secrets }) => secrets),
        authorities,
        hasCaFile: tools.settings.some(({ name }) => name.endsWith('cafile')),
      };
    });
  }

  private standInFor({ path, text: real }: SettingsFile): { mounts: Mount[]; secrets: string[] } {
    const { text, secrets, isHarmless } = settingsStandIn(path, real);
    if (isHarmless) return { mounts: mountsAt(path, 'readable'), secrets };
    return {
      mounts: text === undefined ? mountsAt(path, 'secret') : mountsAt(path, 'stand-in', this.store.file(text)),
      secrets,
    };
  }

  /** Every name but loopback's is looked up at the gateway, which is how it learns what a program is after. */
  private async nameFiles(reads: (path: string) => void): Promise<Mount[]> {
    if (process.platform !== 'linux') return [];
    for (const path of ['/etc/hosts', '/etc/resolv.conf']) reads(path);
    const lines = (await smallText('/etc/hosts'))?.split('\n') ?? [];
    const local = lines.filter((line) => isLoopback(line.trim().split(/\s/, 1)[0] ?? ''));
    return [
      ...mountsAt('/etc/hosts', 'stand-in', this.store.file(`${local.join('\n')}\n`)),
      ...mountsAt('/etc/resolv.conf', 'stand-in', this.store.file(`nameserver ${GATEWAY_ADDRESS}\n`)),
    ];
  }
}

/** A folder on the PATH may be part of somebody's checkout, with an `.env` beside it. */
function secretsAtTopOf(toolchains: Mount[], places: Mount[]): Mount[] {
  const policy = new SecretsPolicy('/', { hide: [], allow: ['*.pem'] }, []);
  return toolchains
    .filter(({ kind, path }) => kind === 'readable' && !isShown(kindAt(places, path)))
    .flatMap(({ path }) => entriesIn(path).flatMap((entry) => (entry.isSymbolicLink() ? [] : join(path, entry.name))))
    .flatMap((path): Mount[] => (policy.hides(basename(path)) ? [{ kind: 'secret', path }] : []));
}
